//! Seeded output of the released crate, which must stay bit for bit.
//!
//! `pins.txt` holds a digest of each output. A failing test prints the lines that it found.
//! ROSE is pinned as corrected: the release took its logarithms from the platform.

mod indices;
mod samplers;
mod search;
mod table;
mod validation;

/// The digests that one test takes, which are the lines of `pins.txt` under its name.
struct Pins {
    test: &'static str,
    found: Vec<String>,
}

impl Pins {
    fn new(test: &'static str) -> Self {
        let found = Vec::new();
        Self { test, found }
    }

    fn add(&mut self, case: &str, words: &[u64]) {
        let digest = words.iter().fold(0, |digest, word| mix(digest ^ word));
        let (test, len) = (self.test, words.len());
        let line = format!("{test}: {case}: {len} words, {digest:016x}");
        self.found.push(line);
    }

    fn check(self) {
        let prefix = format!("{}: ", self.test);
        let lines = include_str!("pins.txt").lines();
        let pinned: Vec<&str> = lines.filter(|line| line.starts_with(&prefix)).collect();
        let mut changed = self.found.clone();
        changed.retain(|line| !pinned.contains(&line.as_str()));
        assert!(changed.is_empty(), "changed:\n{}\n", changed.join("\n"));
        assert_eq!(self.found, pinned);
    }
}

/// A step of SplitMix64. It makes the data too, so that no dependency can change a pin.
fn mix(state: u64) -> u64 {
    let z = state.wrapping_add(0x9e37_79b9_7f4a_7c15);
    let z = (z ^ (z >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    let z = (z ^ (z >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
    z ^ (z >> 31)
}

/// Row numbers after their count, so that moving one between two lists changes the digest.
fn words(rows: &[usize]) -> Vec<u64> {
    let all = [rows.len()].into_iter().chain(rows.iter().copied());
    all.map(|row| row as u64).collect()
}
