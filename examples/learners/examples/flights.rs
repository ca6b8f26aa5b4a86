//! Boosted trees on a year of flights, split by time: does rebalancing help, and does a floor on
//! recall hold in the next period?
//!
//! ```sh
//! cargo run --release --example flights -- flights.csv
//! ```

mod data;

use counterweight::cost::{BinaryCosts, FalseNegative, FalsePositive};
use counterweight::metrics::{BinaryCounts, Guarantee};
use counterweight::pipeline::{Boosted, FitOptions, Pipeline, compare};
use counterweight::resampling::{RandomUnder, Target, hash_id};
use counterweight::validation::{Split, TimeSplit};
use data::{Flights, Result};

const FLOOR: f64 = 0.8;
const MONTH_STARTS: [u16; 12] = [1, 32, 60, 91, 121, 152, 182, 213, 244, 274, 305, 335];
const SERVED: [&str; 10] = [
    "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec",
];

fn main() -> Result<()> {
    let flights = Flights::load()?;
    compare_rebalancing(&flights)?;

    // Dealing rows or whole days into twelve "months" at random shows what breaks the guarantee.
    let deal = |key: u64| (hash_id(key.to_le_bytes()) % 12) as usize;
    let month = |&day: &u16| MONTH_STARTS.partition_point(|&start| start <= day) - 1;
    let orders: [Vec<usize>; 3] = [
        (0..flights.days.len() as u64).map(deal).collect(),
        flights.days.iter().map(|&day| deal(day.into())).collect(),
        flights.days.iter().map(month).collect(),
    ];
    println!("\nRecall (and share flagged) in the month served, for a floor of {FLOOR}");
    println!(
        "{:6}{:>16}{:>16}{:>16}",
        "", "random rows", "random days", "in time"
    );
    let mut kept = [0; 3];
    for (served, name) in (2..).zip(SERVED) {
        print!("{name:6}");
        for (months, kept) in orders.iter().zip(&mut kept) {
            let (recall, flagged) = serve(&flights, months, served)?;
            *kept += usize::from(recall >= FLOOR);
            print!("{recall:9.3} ({flagged:.2})");
        }
        println!();
    }
    let [rows, days, time] = kept.map(|kept| format!("{kept} of {}", SERVED.len()));
    println!("{:6}{rows:>16}{days:>16}{time:>16}", "held");
    Ok(())
}

fn trees() -> Boosted {
    Boosted::new().trees(60).categorical_columns(&[12, 13, 14])
}

fn compare_rebalancing(Flights { days, x, cancelled }: &Flights) -> Result<()> {
    let costs = BinaryCosts::new(FalsePositive(1.0), FalseNegative(20.0))?;
    let plain = Pipeline::new(trees());
    let under = RandomUnder::new().target(Target::Ratio(0.2));
    let candidates = [
        ("no rebalancing", plain.clone()),
        ("class weights", plain.clone().balanced_weights()),
        ("undersampling", plain.sampler(under)),
    ];
    let splits = TimeSplit::new().folds(4).gap(7).split(days)?;
    for (name, options) in [
        ("Random folds", FitOptions::new(42)),
        ("Folds in time", FitOptions::new(42).splits(&splits)),
    ] {
        let comparison = compare(&candidates, x, cancelled, &true, costs, options)?;
        println!("{name}\n{comparison:.3}\n");
    }
    Ok(())
}

/// Sets the threshold on the month before `served`, treating its rows as independent, for a model
/// trained on all earlier months. Returns the recall and the share flagged in the month served.
fn serve(flights: &Flights, months: &[usize], served: usize) -> Result<(f64, f64)> {
    let rows = |range: std::ops::Range<usize>| {
        let rows = (0..months.len()).filter(|&row| range.contains(&months[row]));
        rows.collect()
    };
    let splits = [Split::new(rows(0..served - 1), rows(served - 1..served))?];
    let options = FitOptions::new(42).splits(&splits);
    let guarantee = Guarantee::recall(FLOOR).confidence(0.95);
    let Flights { x, cancelled, .. } = flights;
    let fitted = Pipeline::new(trees()).fit_binary(x, cancelled, &true, guarantee, options)?;

    let new = flights.filter(|row| months[row] == served);
    let flagged = fitted.decide(&new.x)?;
    let outcome = BinaryCounts::from_decisions(&new.cancelled, &flagged, &true)?;
    let share = flagged.mapv(f64::from).sum() / flagged.len() as f64;
    Ok((outcome.recall().ok_or("no flight was cancelled")?, share))
}
