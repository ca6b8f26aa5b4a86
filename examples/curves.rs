//! Draws ROC, precision-recall, reliability and cost curves for held-out wines into one SVG.
//!
//! Run with `cargo run --release --features plot --example curves [PATH]`. The default is
//! `target/curves.svg`.

mod wine;

use std::path::PathBuf;

use counterweight::cost::{BinaryCosts, FalseNegative, FalsePositive};
use counterweight::neighbors::Search;
use counterweight::plot;
use counterweight::resampling::{Resample, Smote};
use wine::{GOOD, Wines};

fn main() -> wine::Result<()> {
    let [train, test] = Wines::load()?.split(0.4, 42)?;
    let smote = Smote::new().search(Search::new().standardize(true));
    let balanced = smote.resample(&train.x, &train.y, 42)?;
    let distorted = test.score_by(balanced.x(), balanced.y())?;
    let corrected = balanced.correction().apply_binary(&distorted, &GOOD)?;

    let costs = BinaryCosts::new(FalsePositive(1.0), FalseNegative(4.0))?;
    let models = [("SMOTE, corrected", &corrected), ("SMOTE", &distorted)];
    let svg = plot::curves(&test.y, models, &GOOD, costs)?;

    let argument = std::env::args_os().nth(1);
    let path = argument.map_or_else(|| "target/curves.svg".into(), PathBuf::from);
    if let Some(folder) = path.parent() {
        std::fs::create_dir_all(folder)?;
    }
    std::fs::write(&path, svg)?;
    println!("Wrote {}", path.display());
    Ok(())
}
