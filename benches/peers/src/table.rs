//! One row of the comparison.

use test_data::bench::duration;

pub struct Row {
    /// Our time, and each peer's name and time, in seconds.
    pub ours: f64,
    pub peers: Vec<(&'static str, f64)>,
    /// What was checked about the answers. A disagreement stops the run.
    pub agreement: String,
}

pub const HEAD: [&str; 5] = ["Work", "counterweight", "Peers", "Ratio", "Answers"];

impl Row {
    /// Prints the ratio against the fastest peer.
    pub fn print(mut self, work: &str) {
        self.peers.sort_by(|a, b| a.1.total_cmp(&b.1));
        let ratio = self.peers[0].1 / self.ours;
        let peers = self
            .peers
            .iter()
            .map(|(name, time)| format!("{name} {}", duration(*time)));
        println!(
            "| {work} | {} | {} | **{ratio:.1}×** | {} |",
            duration(self.ours),
            peers.collect::<Vec<_>>().join("; "),
            self.agreement,
        );
    }
}
