//! What the fuzz targets share.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::time::Duration;

use rustix::time::{ClockId, clock_gettime};

const SMALL_BYTES: usize = 3000;
/// The large text is still within what is parsed of front matter.
const GROWTH: u32 = 16;

/// Repeats a piece of one input in 500, and fails if `work` then grows much faster than its text.
pub fn assert_linear<T>(text: &str, work: impl Fn(&str) -> T) {
    let mut hasher = DefaultHasher::new();
    text.hash(&mut hasher);
    let [choice, start, length] = [0, 20, 40].map(|shift| (hasher.finish() >> shift) as usize & 0xf_ffff);
    let start = text.floor_char_boundary(start % (text.len() + 1));
    let end = text.ceil_char_boundary(start + 1 + length % 24);
    if choice % 500 != 0 || start == end {
        return;
    }
    let time = |bytes: usize| {
        let pumped = [&text[..start], &text[start..end].repeat(bytes / (end - start)), &text[end..]].concat();
        let before = processor_time();
        std::hint::black_box(work(&pumped));
        processor_time() - before
    };
    let (small, large) = (time(SMALL_BYTES), time(SMALL_BYTES * GROWTH as usize));
    let allowed = small * GROWTH * 4 + Duration::from_millis(300);
    assert!(large <= allowed, "repeating {:?} at byte {start} takes {small:?}, then {large:?}", &text[start..end]);
}

/// Unlike the clock, it does not count what other programs do.
fn processor_time() -> Duration {
    clock_gettime(ClockId::ThreadCPUTime).try_into().expect("it is not negative")
}
