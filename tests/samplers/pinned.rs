//! Seeded output is the same on every platform and with every feature set.
//!
//! A change that is meant to alter it writes `pinned.txt` anew:
//!
//! ```text
//! COUNTERWEIGHT_PIN=1 cargo test -p counterweight-tests --test all samplers::pinned
//! ```

use std::path::Path;

use counterweight::neighbors::Search;
use counterweight::resampling::*;

use super::data;
use super::table::Setup;

fn line(name: &str, rows: usize, words: impl Iterator<Item = u64>) -> String {
    let fnv = |hash: u64, byte| (hash ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3);
    let bytes = words.flat_map(u64::to_le_bytes);
    let digest = bytes.fold(0xcbf2_9ce4_8422_2325, fnv);
    format!("{digest:016x} {rows} rows, {name}\n")
}

fn resampled(name: &str, out: &Resampled<f64, u8>) -> String {
    let values = out.x().into_iter().map(|value| value.to_bits());
    let sources = out.origins().map(|origin| origin.source() as u64);
    line(name, out.nrows(), values.chain(sources))
}

fn drawn(name: &str, rows: impl Iterator<Item = usize>) -> String {
    let rows: Vec<u64> = rows.map(|row| row as u64).collect();
    line(name, rows.len(), rows.into_iter())
}

#[test]
fn seeded_output_is_pinned() {
    let (x, y) = data(&[90, 40, 20], 4, 1);
    let mut found = String::new();
    let tied = (&x * 2.0).round();
    for (x, standardize, case) in [(&x, false, ""), (&tied, true, ", tied and standardised")] {
        let setup = Setup {
            search: Search::new().standardize(standardize),
            ..Setup::default()
        };
        for entry in setup.samplers::<f64>() {
            let out = entry.sampler.resample(&entry.input(x), &y, 42).unwrap();
            found += &resampled(&format!("{}{case}", entry.name), &out);
        }
    }

    // A logarithm from the system differs between processors in a few of this many rows.
    let rose = Rose::new().target(Target::Counts(vec![(1, 400_002)]));
    let x = ndarray::array![[10.0], [11.0], [12.0], [0.0], [2.0]];
    found += &resampled(
        "ROSE, many",
        &rose.resample(&x, &[0, 0, 0, 1, 1], 42).unwrap(),
    );

    for (name, bootstrap) in [("bags", false), ("bootstrap bags", true)] {
        let bags = BalancedBags::new()
            .bootstrap(bootstrap)
            .draw(&y, 42)
            .unwrap();
        found += &drawn(name, bags.iter().flat_map(|bag| bag.rows().to_vec()));
    }
    let stream = BalancedSampler::new(&y).unwrap();
    found += &drawn("balanced rows", stream.rows(42).take(1000));
    let batches = stream.stratified_batches(50, 42).unwrap();
    found += &drawn("stratified batches", batches.take(20).flatten());

    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/samplers/pinned.txt");
    if std::env::var_os("COUNTERWEIGHT_PIN").is_some() {
        std::fs::write(&path, &found).unwrap();
    }
    let pinned = std::fs::read_to_string(path).unwrap();
    assert!(found.lines().eq(pinned.lines()), "\n{found}");
}
