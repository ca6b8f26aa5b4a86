//! Loads what `fit_csv` saved, and prints the probability and the decision for each row of a CSV
//! file. Columns are matched by name, so their order does not matter and extra ones are ignored.
//!
//! Run with `cargo run --release --features serde --example serve_csv [CSV] [MODEL]`.

use std::io::{BufWriter, Write};

use counterweight::data::Row;
use counterweight::pipeline::{Fitted, LogisticModel};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let mut paths = std::env::args().skip(1);
    let data = paths.next().unwrap_or("examples/orders/new.csv".into());
    let model = paths.next().unwrap_or("target/model.json".into());

    let saved = std::fs::read_to_string(&model);
    let saved = saved.map_err(|error| format!("{model}: {error}; run fit_csv first"))?;
    let fitted: Fitted<String, LogisticModel> = serde_json::from_str(&saved)?;

    let mut reader = csv::Reader::from_path(data)?;
    let names = reader.headers()?.clone();
    let mut out = BufWriter::new(std::io::stdout().lock());
    writeln!(out, "probability,flagged")?;
    for record in reader.records() {
        let row = Row::from_iter(names.iter().zip(&record?));
        writeln!(
            out,
            "{:.4},{}",
            fitted.probability(&row)?,
            fitted.flags(&row)?
        )?;
    }
    Ok(out.flush()?)
}
