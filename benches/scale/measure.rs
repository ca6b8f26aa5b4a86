//! One run of one case, in a child process.

use std::hint::black_box;
use std::process::{Command, Stdio};
use std::time::Instant;

/// The argument that tells a child to run the case and size that follow it.
const CHILD: &str = "--child";

#[derive(Clone, Copy)]
pub struct Measurement {
    pub seconds: f64,
    /// The peak resident memory beyond what was resident before, so it includes the output.
    pub megabytes: f64,
}

impl Measurement {
    /// Sends it to the parent process.
    pub fn report(self) {
        println!("{} {}", self.seconds, self.megabytes);
    }
}

/// Runs `work` once. Its input is already made, and its output is dropped afterwards.
pub fn measure<T>(work: impl FnOnce() -> counterweight::Result<T>) -> Measurement {
    // Starts the threads.
    rayon::broadcast(|_| ());
    // Resets the peak that making the input reached.
    std::fs::write("/proc/self/clear_refs", "5").unwrap();
    let (before, start) = (megabytes("VmRSS"), Instant::now());
    let _output = black_box(work()).unwrap();
    Measurement {
        seconds: start.elapsed().as_secs_f64(),
        megabytes: (megabytes("VmHWM") - before).max(0.0),
    }
}

fn megabytes(field: &str) -> f64 {
    let status = std::fs::read_to_string("/proc/self/status").unwrap();
    let line = status.lines().find(|line| line.starts_with(field)).unwrap();
    let kibibytes: f64 = line.split_whitespace().nth(1).unwrap().parse().unwrap();
    kibibytes * 1024.0 / 1e6
}

/// Runs a case in a new process. `None` if that failed, in which case it has printed why.
pub fn in_child(case: usize, size: usize) -> Option<Measurement> {
    let output = Command::new(std::env::current_exe().unwrap())
        .args([CHILD, &case.to_string(), &size.to_string()])
        .stderr(Stdio::inherit())
        .output()
        .unwrap();
    let text = String::from_utf8(output.stdout).ok()?;
    let (seconds, megabytes) = text.trim().split_once(' ')?;
    Some(Measurement {
        seconds: seconds.parse().ok()?,
        megabytes: megabytes.parse().ok()?,
    })
}

/// The case and size to run, if this process is a child.
pub fn requested() -> Option<(usize, usize)> {
    let mut arguments = std::env::args().skip_while(|text| text != CHILD).skip(1);
    let mut number = || arguments.next()?.parse().ok();
    Some((number()?, number()?))
}
