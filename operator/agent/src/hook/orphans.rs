//! Ending the processes that left a hook's process group.
//!
//! On Linux the runner is a subreaper: a process whose parent ends becomes its child, whatever group or
//! session it moved to. So ending all children, again and again, reaches every descendant.

use std::time::{Duration, Instant};
use std::{fs, io};

use rustix::process::{Pid, Signal, WaitOptions, getpid, kill_process, wait};

/// A process that changed its user, or that is stuck in the kernel, cannot be ended.
const PATIENCE: Duration = Duration::from_secs(2);

pub(super) fn adopt() -> io::Result<()> {
    #[cfg(target_os = "linux")]
    rustix::process::set_child_subreaper(Some(getpid()))?;
    Ok(())
}

pub(super) async fn end_all() {
    let started = Instant::now();
    while started.elapsed() < PATIENCE {
        match wait(WaitOptions::NOHANG) {
            Ok(Some(_)) => {}
            Ok(None) => {
                for child in children() {
                    let _ = kill_process(child, Signal::KILL);
                }
                tokio::time::sleep(Duration::from_millis(1)).await;
            }
            Err(_no_children) => return,
        }
    }
}

fn children() -> impl Iterator<Item = Pid> {
    fs::read_dir("/proc").into_iter().flatten().filter_map(|entry| {
        let entry = entry.ok()?;
        let process = Pid::from_raw(entry.file_name().to_str()?.parse().ok()?)?;
        // `PID (NAME) STATE PARENT …`, where a process chooses the bytes of NAME.
        let stat = fs::read(entry.path().join("stat")).ok()?;
        let after_name = str::from_utf8(stat.rsplit(|byte| *byte == b')').next()?).ok()?;
        let parent = Pid::from_raw(after_name.split_whitespace().nth(1)?.parse().ok()?)?;
        (parent == getpid()).then_some(process)
    })
}
