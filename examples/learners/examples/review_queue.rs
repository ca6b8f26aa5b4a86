//! A review queue through the months of flights: fit, serve, audit, update, save and reload.
//! Run with `cargo run --release --example review_queue -- flights.csv`.

mod data;

use std::collections::VecDeque;

use counterweight::data::Weighted;
use counterweight::metrics::{Audit, Guarantee};
use counterweight::pipeline::{Adaptive, Boosted, FitOptions, Pipeline};
use data::{Flights, Result};

fn main() -> Result<()> {
    let flights = Flights::load()?;
    let past = flights.filter(|row| flights.days[row] <= 120);
    let pipeline = Pipeline::new(Boosted::new().categorical_columns(&[12, 13, 14]));
    let (floor, options) = (Guarantee::recall(0.8), FitOptions::new(1).times(&past.days));
    let fitted = pipeline.fit_binary(&past.x, &past.cancelled, &true, floor, options)?;
    println!("{fitted:.3}\n");

    let mut saved = serde_json::to_string(&fitted.adaptive()?.budget(600))?;
    let mut waiting = VecDeque::new();
    for day in 121..=365 {
        let mut live: Adaptive<bool> = serde_json::from_str(&saved)?;
        let today = flights.filter(|row| flights.days[row] == day);
        let scores = fitted.scores(&today.x)?;
        // Every alert is reviewed, and 30 other flights.
        let audit = Audit::draw(&scores, &live.decide(&scores)?, 30, day.into())?;
        let labels = Vec::from_iter(audit.rows().iter().map(|&row| today.cancelled[row]));
        waiting.push_back((audit, labels));

        // Their labels come a week later.
        if let Some((audit, labels)) = (day > 127).then(|| waiting.pop_front()).flatten() {
            let labels = Weighted::sampled(&labels, audit.weights());
            live.update(labels, audit.scores(), audit.flagged())?;
        }
        if day % 61 == 60 {
            println!("Day {day}: {live:.3}\n");
            std::fs::write("review_queue.svg", counterweight::plot::service(&live)?)?;
        }
        saved = serde_json::to_string(&live)?;
    }
    Ok(())
}
