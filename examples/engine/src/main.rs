//! Tallies and samples partitioned flights in SQL, on DataFusion and on a Ballista cluster.
//!
//! `run`, beside the manifest, starts and stops the cluster.

mod cluster;
mod flights;
mod functions;
mod queries;

use datafusion::prelude::{ParquetReadOptions, SessionConfig, SessionContext};

use flights::Flights;

type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

const PARTITIONS: usize = 6;

const USAGE: &str = "scheduler PORT | executor SCHEDULER_PORT PORT PORT FOLDER \
                     | check SCHEDULER_PORT FLIGHTS_CSV FOLDER";

#[tokio::main]
async fn main() -> Result<()> {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    match arguments.iter().map(String::as_str).collect::<Vec<_>>()[..] {
        ["scheduler", port] => cluster::scheduler(port.parse()?).await,
        ["executor", scheduler, data, control, folder] => {
            cluster::executor(
                scheduler.parse()?,
                [data.parse()?, control.parse()?],
                folder,
            )
            .await
        }
        ["check", scheduler, csv, folder] => check(scheduler.parse()?, csv, folder).await,
        _ => Err(USAGE.into()),
    }
}

async fn check(scheduler_port: u16, csv: &str, folder: &str) -> Result<()> {
    let flights = Flights::read(csv.as_ref())?;
    let table = format!("{folder}/flights/");
    flights.write(table.as_ref())?;

    let config = SessionConfig::new().with_target_partitions(PARTITIONS);
    let state = SessionContext::new_with_config(config).state();
    let local = functions::register(state, flights::sampler())?.into();
    let remote = cluster::client(scheduler_port).await?;
    for (name, engine) in [("DataFusion", local), ("Ballista", remote)] {
        println!("{name}");
        let options = ParquetReadOptions::default();
        engine.register_parquet("flights", &table, options).await?;
        queries::check(&engine, &flights, &format!("{folder}/{name}.parquet")).await?;
    }
    Ok(())
}
