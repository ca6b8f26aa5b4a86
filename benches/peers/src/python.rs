//! Hands arrays to `peers.py` and reads back its time and its answer.

use std::fs;
use std::path::Path;
use std::process::{Command, Stdio};

use ndarray::ArrayView2;

pub fn run(job: &str, x: ArrayView2<f64>, y: &[i64]) -> (f64, Vec<f64>) {
    let home = Path::new(env!("CARGO_MANIFEST_DIR"));
    let folder = home.join("target/exchange");
    fs::create_dir_all(&folder).unwrap();
    let save = |name: &str, bytes: Vec<u8>| fs::write(folder.join(name), bytes).unwrap();
    save("columns", x.ncols().to_string().into());
    save(
        "x",
        x.iter().flat_map(|value| value.to_ne_bytes()).collect(),
    );
    save(
        "y",
        y.iter().flat_map(|value| value.to_ne_bytes()).collect(),
    );

    let python = std::env::var_os("PYTHON").expect("start this with benches/peers/run");
    let threads = rayon::current_num_threads().to_string();
    let limits = [
        "OMP_NUM_THREADS",
        "OPENBLAS_NUM_THREADS",
        "LOKY_MAX_CPU_COUNT",
    ];
    let output = Command::new(python)
        .envs(limits.map(|limit| (limit, &threads)))
        .args([
            home.join("peers.py").as_os_str(),
            job.as_ref(),
            folder.as_os_str(),
        ])
        .stderr(Stdio::inherit())
        .output()
        .unwrap();
    assert!(output.status.success(), "the peer for {job} failed");
    let seconds = String::from_utf8(output.stdout)
        .unwrap()
        .trim()
        .parse()
        .unwrap();
    let answer = fs::read(folder.join("answer")).unwrap();
    fs::remove_dir_all(&folder).unwrap();
    let values = answer.as_chunks().0.iter().copied().map(f64::from_ne_bytes);
    (seconds, values.collect())
}
