//! Prints a picture, which `.ci/consumer` compares across plotters' features.

use counterweight::cost::{BinaryCosts, FalseNegative, FalsePositive};

fn main() -> counterweight::Result<()> {
    let costs = BinaryCosts::new(FalsePositive(1.0), FalseNegative(4.0))?;
    let models = [("model", &[0.1, 0.4, 0.6, 0.8])];
    let svg = counterweight::plot::curves(&[0, 1, 0, 1], models, &1, costs)?;
    assert!(svg.contains("model (AUC 0.750)"));
    println!("{svg}");
    Ok(())
}
