//! Reads a CSV file, fits a model that catches 80% of the rarest class, and saves it for
//! `serve_csv`. The label is the last column, and columns named `cat_…` hold categories.
//!
//! Run with `cargo run --release --features serde --example fit_csv [CSV] [MODEL]`.

use std::collections::BTreeMap;

use counterweight::data::Table;
use counterweight::metrics::Guarantee;
use counterweight::pipeline::{Logistic, Pipeline};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let mut paths = std::env::args().skip(1);
    let data = paths.next().unwrap_or("examples/orders/past.csv".into());
    let model = paths.next().unwrap_or("target/model.json".into());

    let mut reader = csv::Reader::from_path(data)?;
    let names = reader.headers()?.clone();
    let records = reader.records().collect::<Result<Vec<_>, _>>()?;
    let column = |at: usize| records.iter().map(move |record| &record[at]);
    let label = names.len().checked_sub(1).ok_or("the file is empty")?;

    let mut x = Table::builder();
    for (at, name) in names.iter().enumerate().take(label) {
        x = match name.starts_with("cat_") {
            true => x.category(name, column(at)),
            false => x.number(name, column(at)),
        };
    }
    let y: Vec<&str> = column(label).map(str::trim).collect();
    let mut sizes = BTreeMap::new();
    y.iter()
        .for_each(|class| *sizes.entry(class).or_insert(0) += 1);
    let rare = *sizes
        .keys()
        .min_by_key(|&class| sizes[class])
        .ok_or("the file has no rows")?;

    let pipeline = Pipeline::new(Logistic::new());
    let fitted = pipeline.fit_binary(&x.build()?, &y, rare, Guarantee::recall(0.8), 42)?;
    std::fs::write(&model, serde_json::to_string(&fitted)?)?;
    println!("{fitted:.3}\nSaved to {model}");
    Ok(())
}
