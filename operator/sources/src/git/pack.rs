//! A fetched pack: checked against the limits, indexed, and read by object id.

use std::fs::File;
use std::os::fd::AsRawFd;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use gix_error::{ErrorExt, message};
use gix_hash::{ObjectId, oid};
use gix_pack::cache::lru::MemoryCappedHashmap;
use gix_pack::data::input::{self, BytesToEntriesIter, EntryDataMode, Mode};
use gix_pack::data::{self, DecodeLimits, decode};
use gix_pack::index;
use gix_utils::progress::Discard;
use gix_zlib::Inflate;

use crate::ErrorKind::{FetchFailed, LimitExceeded};
use crate::error::{root_cause, shown};
use crate::limits::{Limit, MIB, Size};
use crate::{Error, Limits};

const HASH: gix_hash::Kind = gix_hash::Kind::Sha1;

/// Indexing loads every object, also those outside the plugin. Large hosts accept files up to 100 MB.
const OBJECT_BYTES: u64 = 128 * MIB;

/// Reading an object applies its whole chain of deltas, which costs time that no size shows. Each delta counts
/// as a copy of the object and this much more, and all of them may come to a few times `unpacked-size`.
const DELTA_BYTES: u64 = 8 << 10;
const DELTA_ALLOWANCE: u64 = 4;

/// For work that no count has caught.
const WORK_TIME: Duration = Duration::from_mins(1);

const DELTA_CACHE_BYTES: usize = 16 << 20;

pub(super) struct Pack {
    data: data::File,
    index: index::File<Vec<u8>>,
    bytes: u64,
    delta_allowance: u64,
}

impl Pack {
    /// Computes the id of every object from its content, so a server cannot pass off one as another.
    pub fn index(file: &File, limits: &Limits) -> Result<Self, Error> {
        // gix maps files by path, and this is the only path that an unlinked file has.
        let data = data::File::at(format!("/dev/fd/{}", file.as_raw_fd()), HASH).map_err(damaged)?;
        // The indexer reserves memory for as many objects as the header claims.
        if data.num_objects() > limits.objects {
            return Err(past(
                Limit::Entries,
                &format!("holds more than the limit of {} files and folders", limits.objects),
            ));
        }
        let object_bytes = limits.file_bytes.max(OBJECT_BYTES);
        let decode_limits = DecodeLimits {
            max_entry_bytes: Some(object_bytes),
            // A base, a delta and their result.
            max_decode_workspace_bytes: Some(object_bytes.saturating_mul(3)),
        };
        let data = data.with_decode_limits(decode_limits);

        let whole = data.entry_slice(0..data.data_len() as u64).unwrap_or_default();
        let entries = BytesToEntriesIter::new_from_header(whole, Mode::Verify, EntryDataMode::Crc32, HASH);
        let (mut unpacked, mut inflate) = (0_u64, Inflate::default());
        let mut entries = entries.map_err(damaged)?.with_decode_limits(decode_limits).map(|entry| {
            let entry = entry?;
            unpacked = unpacked.saturating_add(unpacked_size(whole, &entry, &mut inflate));
            if unpacked > limits.unpacked_bytes { Err(message("too large").raise()) } else { Ok(entry) }
        });
        let (mut index, started) = (Vec::new(), Instant::now());
        let indexed = index::write_data_iter_to_stream(
            index::Version::default(),
            || Ok((slice, &data)),
            &mut entries,
            Some(1),
            &mut Discard,
            &mut index,
            &|| started.elapsed() > WORK_TIME,
            HASH,
            data.version(),
            decode_limits,
        );
        match indexed {
            Ok(_) => {}
            Err(_) if unpacked > limits.unpacked_bytes => {
                let fault = format!("unpacks to more than the limit of {}", Size(limits.unpacked_bytes));
                return Err(past(Limit::UnpackedSize, &fault));
            }
            Err(error) if error.is_resource_exhausted() => {
                return Err(past(
                    Limit::FileSize,
                    &format!("holds a file larger than the limit of {}", Size(object_bytes)),
                ));
            }
            Err(error) => return Err(check_time(started).err().unwrap_or_else(|| damaged(error))),
        }
        let bytes = (data.data_len() + index.len()) as u64;
        let index = index::File::from_data(index, PathBuf::new(), HASH).map_err(damaged)?;
        Ok(Self { index, data, bytes, delta_allowance: limits.unpacked_bytes.saturating_mul(DELTA_ALLOWANCE) })
    }

    /// What it takes up on disk and in memory.
    pub fn bytes(&self) -> u64 {
        self.bytes
    }

    pub fn holds(&self, id: ObjectId) -> bool {
        self.index.lookup(id).is_some()
    }

    pub fn reader(&self) -> Reader<'_> {
        let deltas = MemoryCappedHashmap::new(DELTA_CACHE_BYTES);
        Reader { pack: self, inflate: Inflate::default(), deltas, started: Instant::now(), delta_work: 0 }
    }

    fn entry(&self, id: &oid) -> gix_error::Result<Option<data::Entry>> {
        self.index.lookup(id).map(|position| self.data.entry(self.index.pack_offset_at_index(position)?)).transpose()
    }
}

/// Reads objects on one thread, for a limited time.
pub(super) struct Reader<'a> {
    pack: &'a Pack,
    inflate: Inflate,
    deltas: MemoryCappedHashmap,
    started: Instant,
    delta_work: u64,
}

impl Reader<'_> {
    /// The object's kind and size, without loading it.
    pub fn header(&mut self, id: ObjectId) -> Result<decode::header::Outcome, Error> {
        let (pack, entry) = (self.pack, self.entry(id)?);
        let base = |id: &oid| Ok(pack.entry(id)?.map(decode::header::ResolvedBase::InPack));
        pack.data.decode_header(entry, &mut self.inflate, &base).map_err(damaged)
    }

    /// The object's content, or `None` if it is longer than `max_bytes`.
    pub fn read(&mut self, id: ObjectId, kind: gix_object::Kind, max_bytes: u64) -> Result<Option<Vec<u8>>, Error> {
        let header = self.header(id)?;
        if header.kind != kind {
            return Err(damaged(message!("{id} is a {}, not a {kind}", header.kind).raise()));
        }
        if header.object_size > max_bytes {
            return Ok(None);
        }
        let work = header.object_size.saturating_add(DELTA_BYTES).saturating_mul(header.num_deltas.into());
        self.delta_work = self.delta_work.saturating_add(work);
        if self.delta_work > self.pack.delta_allowance {
            return Err(past(Limit::UnpackedSize, "is packed as chains of deltas that are too long to follow"));
        }
        let (pack, entry, mut content) = (self.pack, self.entry(id)?, Vec::new());
        let base = |id: &oid, _: &mut Vec<u8>| Ok(pack.entry(id)?.map(decode::entry::ResolvedBase::InPack));
        pack.data.decode_entry(entry, &mut content, &mut self.inflate, &base, &mut self.deltas).map_err(damaged)?;
        // It was the decoder's workspace too, which the limits on a tree do not count.
        content.shrink_to_fit();
        Ok(Some(content))
    }

    fn entry(&self, id: ObjectId) -> Result<data::Entry, Error> {
        check_time(self.started)?;
        self.pack.entry(&id).map_err(damaged)?.ok_or_else(|| damaged(message!("{id} is missing").raise()))
    }
}

fn slice<'a>(range: data::EntryRange, data: &'a &data::File) -> Option<&'a [u8]> {
    data.entry_slice(range)
}

/// The bytes that indexing an entry produces. A delta of a few bytes can make a huge object: it starts
/// with the sizes of its base and of its result, each in groups of seven bits, lowest first.
fn unpacked_size(pack: &[u8], entry: &input::Entry, inflate: &mut Inflate) -> u64 {
    if !entry.header.is_delta() {
        return entry.decompressed_size;
    }
    let compressed = pack.get(entry.pack_offset as usize + usize::from(entry.header_size)..).unwrap_or_default();
    let mut start = [0; 32];
    inflate.reset();
    // The indexer refuses a delta that cannot be read.
    let length = inflate.once(compressed, &mut start).map_or(0, |(_, _, length)| length);
    let result = start[..length].split_inclusive(|byte| byte & 0x80 == 0).nth(1).unwrap_or_default();
    let size = result.iter().rev().fold(0_u64, |size, byte| size.saturating_mul(128) | u64::from(byte & 0x7f));
    size.max(entry.decompressed_size)
}

fn check_time(started: Instant) -> Result<(), Error> {
    if started.elapsed() <= WORK_TIME {
        return Ok(());
    }
    Err(too_big(&format!("takes longer than the limit of {WORK_TIME:?} to unpack")))
}

pub(super) fn too_big(fault: &str) -> Error {
    LimitExceeded.because(format!("the commit {fault}; keep the plugin in a smaller repository"))
}

fn past(limit: Limit, fault: &str) -> Error {
    LimitExceeded.because(format!("{}, {}", too_big(fault), limit.or_raise()))
}

pub(super) fn damaged(error: gix_error::Error) -> Error {
    FetchFailed.because(format!(
        "the git server sent damaged data: {}; check the repository with `git fsck`",
        shown(root_cause(&error))
    ))
}
