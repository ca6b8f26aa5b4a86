//! The queries, each beside the plain loop that it must equal.

use std::collections::BTreeSet;
use std::fs::File;

use counterweight::metrics::ScoreTally;
use datafusion::arrow::array::{AsArray, RecordBatch};
use datafusion::arrow::compute::concat_batches;
use datafusion::arrow::datatypes::{Float64Type, UInt64Type};
use datafusion::arrow::util::pretty::print_batches;
use datafusion::parquet::arrow::ArrowWriter;
use datafusion::prelude::{ParquetReadOptions, SessionContext};

use crate::flights::{self, Flights};
use crate::{Result, functions};

const TALLY: &str = "SELECT score_tally(label = 'cancelled', p) FROM flights";

const TALLIES: &str =
    "SELECT origin, score_tally(label = 'cancelled', p) AS tally FROM flights GROUP BY origin";

const DISTINCT: &str = "SELECT score_tally(DISTINCT label = 'cancelled', p) FROM flights";

/// Panics unless the engine gives exactly what one process computes without it. It writes a
/// Parquet file to `scratch`.
pub async fn check(engine: &SessionContext, flights: &Flights, scratch: &str) -> Result<()> {
    let found = run(engine, TALLY).await?;
    let found = functions::load(found.column(0).as_binary::<i32>().value(0))?;
    assert!(found == tally(flights, |_| true)?, "the tallies differ");
    println!(
        "the same tally, with an AUC in {:.5?}",
        found.roc_auc_bounds()?
    );

    let refusal = run(engine, DISTINCT).await.err().ok_or("DISTINCT ran")?;
    assert!(refusal.to_string().contains("subquery"), "{refusal}");

    check_airports(engine, flights, &format!("({TALLIES})")).await?;
    let tallies = run(engine, TALLIES).await?;
    let mut writer = ArrowWriter::try_new(File::create(scratch)?, tallies.schema(), None)?;
    writer.write(&tallies)?;
    writer.close()?;
    let options = ParquetReadOptions::default();
    engine.register_parquet("saved", scratch, options).await?;
    check_airports(engine, flights, "saved").await?;

    check_sample(engine, flights, "id", |row| row as u64).await?;
    let signed = "CAST(id AS BIGINT) - 100000";
    check_sample(engine, flights, signed, |row| (row as i64 - 100_000) as u64).await
}

async fn check_airports(engine: &SessionContext, flights: &Flights, tallies: &str) -> Result<()> {
    let sql = format!(
        "SELECT origin, roc_auc(tally) AS auc, average_precision(tally) AS ap
         FROM {tallies} ORDER BY origin"
    );
    let found = run(engine, &sql).await?;
    let airports = BTreeSet::from_iter(&flights.origins);
    assert_eq!(found.num_rows(), airports.len());
    for (row, airport) in airports.into_iter().enumerate() {
        let ranking = tally(flights, |id| flights.origins[id] == *airport)?.ranking()?;
        let values = [1, 2].map(|at| found.column(at).as_primitive::<Float64Type>().value(row));
        assert_eq!(values, [ranking.roc_auc(), ranking.average_precision()]);
    }
    Ok(print_batches(&[found])?)
}

/// `id` computes in SQL what `id_of` does from the row's number.
async fn check_sample(
    engine: &SessionContext,
    flights: &Flights,
    id: &str,
    id_of: fn(usize) -> u64,
) -> Result<()> {
    let sql = format!("SELECT id FROM flights WHERE keeps(label, {id}) ORDER BY id");
    let found = run(engine, &sql).await?;
    let ids = found.column(0).as_primitive::<UInt64Type>().values();
    let same = (ids.iter().map(|&id| id as usize)).eq(flights::kept(&flights.labels, id_of)?);
    assert!(same, "the samples differ");
    println!("the same sample, of {} rows", ids.len());
    Ok(())
}

async fn run(engine: &SessionContext, sql: &str) -> Result<RecordBatch> {
    let batches = engine.sql(sql).await?.collect().await?;
    let first = batches.first().ok_or("the query gave no rows")?;
    Ok(concat_batches(first.schema_ref(), &batches)?)
}

fn tally(flights: &Flights, wanted: impl Fn(usize) -> bool) -> Result<ScoreTally> {
    let ids = (0..flights.p.len()).filter(|&id| wanted(id));
    let rows = ids.map(|id| (flights.labels[id] == "cancelled", flights.p[id]));
    let (cancelled, p): (Vec<bool>, Vec<f64>) = rows.unzip();
    let mut tally = ScoreTally::new();
    tally.add(&cancelled, &p, &true)?;
    Ok(tally)
}
