//! `--limit NAME=VALUE`

use std::fmt::Write as _;
use std::str::FromStr;

use bytesize::ByteSize;
use clap::Args;
use plugate_core::limits::{Limit, Limits, Row, Unit};

const HELP: &str = "Change a limit, such as files=80000, download-size=1GiB or request-time=5m. Repeatable";

#[derive(Args)]
pub(crate) struct LimitFlags {
    #[arg(long = "limit", value_name = "NAME=VALUE", env = "PLUGATE_LIMIT", value_delimiter = ',')]
    #[arg(help = HELP, long_help = long_help())]
    settings: Vec<Setting>,
}

impl LimitFlags {
    pub fn limits(&self) -> Limits {
        let mut limits = Limits::default();
        self.settings.iter().for_each(|Setting(limit, amount)| limits.set(*limit, *amount));
        limits
    }
}

fn long_help() -> String {
    let mut help = format!("{HELP}. No limit changes a digest. The defaults:\n");
    for &limit in Limit::ALL {
        let Row { name, unit, about, .. } = limit.row();
        let setting = format!("{name}={}", unit.show(Limits::default().get(limit)).replace(' ', ""));
        let _ = write!(help, "\n{setting:21} {about}");
    }
    help
}

#[derive(Debug, Clone, PartialEq)]
struct Setting(Limit, u64);

impl FromStr for Setting {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let (name, value) = text.split_once('=').ok_or("give NAME=VALUE")?;
        let (name, value) = (name.trim(), value.trim());
        let limit = *Limit::ALL.iter().find(|limit| limit.row().name == name).ok_or_else(|| {
            format!("the limits are {}", Vec::from_iter(Limit::ALL.iter().map(|limit| limit.row().name)).join(", "))
        })?;
        let Row { unit, range, .. } = limit.row();
        let amount = match unit {
            Unit::Milliseconds => plugate_engine::parse_duration(value).and_then(|it| it.as_millis().try_into().ok()),
            Unit::Bytes => value.parse().ok().map(|size: ByteSize| size.as_u64()),
            Unit::Count => value.parse().ok(),
        };
        match amount.filter(|amount| range.contains(amount)) {
            Some(amount) => Ok(Self(limit, amount)),
            None => Err(format!("{name} is from {} to {}", unit.show(*range.start()), unit.show(*range.end()))),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn default_of(limit: Limit) -> Setting {
        Setting(limit, Limits::default().get(limit))
    }

    #[test]
    fn the_help_gives_every_default_in_a_form_that_the_flag_takes() {
        let help = long_help();
        let listed = help.lines().skip(2).map(|line| line.split(' ').next().unwrap().parse::<Setting>().unwrap());
        assert_eq!(Vec::from_iter(listed), Vec::from_iter(Limit::ALL.iter().copied().map(default_of)));
    }

    #[test]
    fn the_manual_has_the_same_table() {
        let manual = std::fs::read_to_string(concat!(env!("CARGO_MANIFEST_DIR"), "/../../docs/limits.md")).unwrap();
        let rows = manual.lines().filter(|line| line.starts_with("| `"));
        let rows = rows.map(|row| Vec::from_iter(row.split('|').skip(1).take(4).map(|cell| cell.trim().to_owned())));
        let expected = Limit::ALL.iter().map(|&limit| {
            let Row { name, unit, range, about } = limit.row();
            vec![format!("`{name}`"), about.to_owned(), unit.show(default_of(limit).1), unit.show(*range.end())]
        });
        assert_eq!(Vec::from_iter(rows), Vec::from_iter(expected));
    }

    #[test]
    fn each_name_sets_one_limit_and_the_last_setting_wins() {
        for &limit in Limit::ALL {
            let (least, most) = limit.row().range.into_inner();
            let limits = LimitFlags { settings: vec![Setting(limit, least), Setting(limit, most)] }.limits();
            let changed = Limit::ALL.iter().filter(|it| limits.get(**it) != Limits::default().get(**it));
            assert_eq!((Vec::from_iter(changed), limits.get(limit)), (vec![&limit], most));
        }
    }

    #[test]
    fn a_wrong_setting_is_told_what_would_do() {
        for (setting, mend) in [
            ("files", "give NAME=VALUE"),
            ("file=3", "the limits are request-time, download-size"),
            ("nesting=65", "nesting is from 1 to 64"),
            ("request-time=5", "request-time is from 1ms to 86400s"),
            ("status-size=1KiB", "status-size is from 32 KiB to 1 MiB"),
        ] {
            assert!(setting.parse::<Setting>().unwrap_err().starts_with(mend), "{setting}");
        }
    }
}
