//! The limits that can be set, in one table.
//!
//! A limit only ever refuses. What is read within it is read the same under any other setting, so no
//! setting changes a digest.

use std::fmt;
use std::ops::RangeInclusive;
use std::time::Duration;

use crate::text;

const KIB: u64 = 1 << 10;
pub const MIB: u64 = 1 << 20;
const GIB: u64 = 1 << 30;

/// Up to these a plugin is small, and any number may be at work. Large ones take turns, which bounds memory.
pub const SMALL_BYTES: u64 = 4 * MIB;
pub(crate) const SMALL_FILES: usize = 1000;

/// The most that [`Limits::nesting`] can be. Parsers that recurse stop there, which bounds the stack.
pub(crate) const DEEPEST: usize = 64;

/// Makes [`Limits`] and [`Limit`] from rows of `field: type, Variant "name" unit = default, range, "meaning"`.
macro_rules! table {
    ($($field:ident: $type:ty, $limit:ident $name:literal $unit:ident = $default:expr, $range:expr, $about:literal;)*) => {
        /// What one source, one plugin and one process may cost.
        #[derive(Debug, Clone, Copy, PartialEq, Eq)]
        pub struct Limits {
            $(#[doc = $about] pub $field: $type,)*
        }

        /// One field of [`Limits`], as users name it.
        #[derive(Debug, Clone, Copy, PartialEq, Eq)]
        pub enum Limit {
            $(#[doc = $about] $limit,)*
        }

        impl Default for Limits {
            fn default() -> Self {
                Self { $($field: Number::from_u64($default),)* }
            }
        }

        impl Limits {
            /// In the limit's [`Unit`].
            pub fn get(&self, limit: Limit) -> u64 {
                match limit {
                    $(Limit::$limit => self.$field.to_u64(),)*
                }
            }

            /// `amount` must be in the limit's [`Row::range`].
            pub fn set(&mut self, limit: Limit, amount: u64) {
                match limit {
                    $(Limit::$limit => self.$field = Number::from_u64(amount),)*
                }
            }
        }

        impl Limit {
            pub const ALL: &[Self] = &[$(Self::$limit),*];

            pub fn row(self) -> Row {
                match self {
                    $(Self::$limit => Row { name: $name, unit: Unit::$unit, range: $range, about: $about },)*
                }
            }
        }
    };
}

// The ranges of a plugin's size, files and paths end at what `plugate sync` takes of one artifact.
table! {
    timeout: Duration, RequestTime "request-time" Milliseconds = 60_000, 1..=86_400_000,
        "One request, with its redirects and its body";
    download_bytes: u64, DownloadSize "download-size" Bytes = 512 * MIB, 1..=1024 * GIB,
        "One download";
    unpacked_bytes: u64, UnpackedSize "unpacked-size" Bytes = GIB, 1..=1024 * GIB,
        "All that one commit or archive unpacks to";
    objects: u32, Entries "entries" Count = 500_000, 1..=100_000_000,
        "Files and folders in one commit or archive";
    bytes: u64, PluginSize "plugin-size" Bytes = 256 * MIB, 1..=512 * MIB,
        "One plugin, links resolved";
    files: usize, Files "files" Count = 50_000, 1..=100_000,
        "Files in one plugin, links resolved";
    file_bytes: u64, FileSize "file-size" Bytes = 64 * MIB, 1..=512 * MIB,
        "One file of a plugin";
    path_bytes: usize, PathLength "path-length" Count = 1024, 1..=2048,
        "Bytes in one path of a plugin";
    depth: usize, PathDepth "path-depth" Count = 64, 1..=128,
        "Parts of one path of a plugin";
    link_depth: usize, LinkDepth "link-depth" Count = 40, 0..=255,
        "Links that are followed for one path";
    stray_links: usize, StrayLinks "stray-links" Count = 0, 0..=100_000,
        "Links out of the source";
    case_twins: usize, CaseTwins "case-twins" Count = 0, 0..=100_000,
        "Files whose path differs from another's only in letter case";
    nesting: usize, Nesting "nesting" Count = 32, 1..=DEEPEST as u64,
        "Levels of a plugin's JSON, YAML or shell line";
    alias_growth: usize, AliasGrowth "alias-growth" Count = 4, 4..=1000,
        "How many times as large aliases make a plugin's YAML";
    items: usize, Items "items" Count = 20_000, 1..=1_000_000,
        "Things that run, in one plugin";
    inventory_bytes: usize, InventorySize "inventory-size" Bytes = 16 * MIB, 1..=GIB,
        "The text of one inventory";
    status_bytes: usize, StatusSize "status-size" Bytes = 64 * KIB, 32 * KIB..=MIB,
        "One status, roughly; its lists are cut to fit";
    fetches: usize, Fetches "fetches" Count = 512, 1..=100_000,
        "Requests at once to git servers, and as many to other sources";
    connections: usize, Connections "connections" Count = 10_000, 1..=1_000_000,
        "Open connections to the operator's server";
}

/// What is told of a [`Limit`].
pub struct Row {
    pub name: &'static str,
    pub unit: Unit,
    /// What it can be set to.
    pub range: RangeInclusive<u64>,
    pub about: &'static str,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Unit {
    Milliseconds,
    Bytes,
    Count,
}

impl Unit {
    pub fn show(self, amount: u64) -> String {
        match self {
            Self::Milliseconds => format!("{:?}", Duration::from_millis(amount)),
            Self::Bytes => Size(amount).to_string(),
            Self::Count => amount.to_string(),
        }
    }
}

impl Limits {
    /// These, narrowed to a small plugin.
    pub fn small(self) -> Self {
        let (bytes, file_bytes) = (self.bytes.min(SMALL_BYTES), self.file_bytes.min(SMALL_BYTES));
        Self { bytes, file_bytes, files: self.files.min(SMALL_FILES), ..self }
    }

    /// Says what is wrong with a path inside a plugin that is too long.
    pub fn check_path(&self, path: &str) -> Result<(), String> {
        let (limit, unit) = if path.len() > self.path_bytes {
            (Limit::PathLength, "bytes")
        } else if path.split('/').count() > self.depth {
            (Limit::PathDepth, "parts")
        } else {
            return Ok(());
        };
        let (path, amount, raise) = (text::escape(path), self.get(limit), limit.or_raise());
        let path = text::cut(&path, 200);
        Err(format!("the path `{path}` is longer than the limit of {amount} {unit}; shorten it, {raise}"))
    }
}

impl Limit {
    /// How a refusal ends, after what the plugin's author could do.
    pub fn or_raise(self) -> String {
        format!("or raise `--limit {}`", self.row().name)
    }
}

/// A number of bytes, as a message shows it.
pub struct Size(pub u64);

impl fmt::Display for Size {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let units = [(GIB, "GiB"), (MIB, "MiB"), (KIB, "KiB")];
        match units.into_iter().find(|(unit, _)| self.0 > 0 && self.0.is_multiple_of(*unit)) {
            Some((unit, name)) => write!(f, "{} {name}", self.0 / unit),
            None => write!(f, "{} bytes", self.0),
        }
    }
}

/// The type of a field of [`Limits`].
trait Number {
    fn from_u64(amount: u64) -> Self;
    fn to_u64(self) -> u64;
}

impl Number for Duration {
    fn from_u64(amount: u64) -> Self {
        Self::from_millis(amount)
    }

    fn to_u64(self) -> u64 {
        self.as_millis().try_into().unwrap_or(u64::MAX)
    }
}

macro_rules! numbers {
    ($($type:ty),*) => {$(
        impl Number for $type {
            fn from_u64(amount: u64) -> Self {
                amount.try_into().unwrap_or(Self::MAX)
            }

            fn to_u64(self) -> u64 {
                self.try_into().unwrap_or(u64::MAX)
            }
        }
    )*};
}

numbers!(u32, u64, usize);
