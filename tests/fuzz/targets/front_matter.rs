//! A prompt's text.

#![no_main]

use plugate_core::Limits;
use plugate_core::markdown::parse;

libfuzzer_sys::fuzz_target!(|text: &str| {
    let roomy = Limits { nesting: 64, alias_growth: 16, ..Limits::default() };
    plugate_fuzz::assert_linear(text, |text| parse(text, &Limits::default()));
    let Ok(parsed) = parse(text, &roomy) else { return };

    if let Ok(within) = parse(text, &Limits { nesting: 3, ..Limits::default() }) {
        assert_eq!((&within.markdown, &within.flaws), (&parsed.markdown, &parsed.flaws), "a limit only refuses");
    }
    // A second byte-order mark is taken for the first, and is no loss.
    if parsed.markdown.fits() && !parsed.markdown.body.starts_with('\u{feff}') {
        let again = parse(&parsed.markdown.render(), &roomy).expect("what is served is within the limits");
        assert_eq!((&again.markdown, &again.flaws[..]), (&parsed.markdown, &[][..]), "what is served reads back");
    }
    if !text.contains(['\r', '\u{feff}'])
        && let Ok(saved) = parse(&format!("\u{feff}{}", text.replace('\n', "\r\n")), &roomy)
    {
        assert_eq!(saved.markdown.front, parsed.markdown.front, "Windows changes no field");
    }
});
