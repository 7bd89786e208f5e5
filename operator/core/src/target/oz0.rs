pub(super) fn render(plugin: &crate::Plugin) -> Result<super::Rendered, crate::Error> {
    Ok(super::Rendered::with_files_of(plugin))
}
