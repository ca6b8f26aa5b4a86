//! Do weights, SMOTE, bags or focal loss beat a plain cost threshold on the crate's boosted trees?
//!
//! ```sh
//! COUNTERWEIGHT_DATA=folder cargo run --release --example rebalancing
//! ```

use counterweight::Result;
use counterweight::cost::{BinaryCosts, FalseNegative, FalsePositive};
use counterweight::ndarray::Array2;
use counterweight::pipeline::{Boosted, Logistic, Measure, Pipeline, compare};
use counterweight::prevalence::ClassCounts;
use counterweight::resampling::{BalancedBags, Smote};
use counterweight::weighting::Loss;
use test_data::raw;

fn main() -> Result<()> {
    println!("| Table | Plain | Class weights | SMOTE | Bags | Focal loss | `Logistic` |");
    println!("|---|---:|---:|---:|---:|---:|---:|");
    let (x, y) = raw::wine();
    report("wine", &x, &y, &[])?;
    for set in test_data::data_sets() {
        let counts = ClassCounts::from_labels(&set.y)?;
        let large_enough = counts.iter().filter(|&(_, count)| count >= 30);
        let rare = large_enough
            .min_by_key(|&(_, count)| count)
            .map(|class| class.0);
        let y: Vec<bool> = set.y.iter().map(|label| Some(label) == rare).collect();
        report(set.name, &set.x, &y, &set.categorical)?;
    }
    let (x, y) = raw::flights();
    report("flights", &x, &y, &raw::FLIGHT_CATEGORIES)
}

/// Prints the cost of 100 rows without rebalancing, and what each other candidate adds to it.
fn report(name: &str, x: &Array2<f64>, y: &[bool], categorical: &[usize]) -> Result<()> {
    let trees = Boosted::new().categorical_columns(categorical);
    let plain = Pipeline::new(trees.clone()).into_any();
    let candidates = [
        ("plain", plain.clone()),
        ("class weights", plain.clone().balanced_weights()),
        ("SMOTE", plain.clone().sampler(Smote::new())),
        ("bags", plain.bags(BalancedBags::new())),
        (
            "focal loss",
            Pipeline::new(trees.loss(Loss::focal(2.0))).into_any(),
        ),
        (
            "logistic",
            Pipeline::new(Logistic::new().categorical_columns(categorical)).into_any(),
        ),
    ];
    let costs = BinaryCosts::new(FalsePositive(1.0), FalseNegative(20.0))?;
    let comparison = compare(&candidates, x, y, &true, costs, 42)?;
    let cost = comparison.value(0, Measure::Cost).unwrap_or(f64::NAN);
    print!("| {name} | {:.1} |", 100.0 * cost);
    for found in (1..candidates.len()).filter_map(|at| comparison.difference(at, Measure::Cost)) {
        let (change, margin) = (
            100.0 * found.estimate(),
            50.0 * (found.upper() - found.lower()),
        );
        let bold = if found.contains(0.0) { "" } else { "**" };
        print!(" {bold}{change:+.1}{bold} ± {margin:.1} |");
    }
    println!();
    Ok(())
}
