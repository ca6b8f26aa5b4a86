//! Reads a CSV file, fits a model that catches 80% of the rarest class, and saves it for
//! `serve_csv`. The label is the last column, and columns named `cat_…` hold categories.
//!
//! Run with `cargo run --release --features serde --example fit_csv [CSV] [MODEL]`.

use counterweight::data::Table;
use counterweight::metrics::Guarantee;
use counterweight::pipeline::{Logistic, Pipeline};
use counterweight::prevalence::ClassCounts;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let mut paths = std::env::args().skip(1);
    let data = paths.next().unwrap_or("examples/orders/past.csv".into());
    let model = paths.next().unwrap_or("target/model.json".into());

    let mut reader = csv::Reader::from_path(data)?;
    let names = reader.headers()?.clone();
    let records = reader.records().collect::<Result<Vec<_>, _>>()?;
    let label = names.iter().next_back().ok_or("the file is empty")?;

    let is_category = |name: &str| name.starts_with("cat_") || name == label;
    let table = Table::from_records(&names, &records, is_category)?;
    let (x, y) = (table.without(&[label])?, table.category(label)?);
    let counts = ClassCounts::from_labels(&y)?;
    let rarest = counts.iter().min_by_key(|&(_, rows)| rows);
    let (rare, _) = rarest.ok_or("the file has no rows")?;

    let pipeline = Pipeline::new(Logistic::new());
    let fitted = pipeline.fit_binary(&x, &y, rare, Guarantee::recall(0.8), 42)?;
    std::fs::write(&model, serde_json::to_string(&fitted)?)?;
    println!("{fitted:.3}\nSaved to {model}");
    Ok(())
}
