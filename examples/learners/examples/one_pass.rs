//! Local case-control sampling against undersampling by class, for as many rows of flights.
//!
//! ```sh
//! cargo run --release --example one_pass -- flights.csv
//! ```

mod data;

use counterweight::metrics::{Binning, Losses, Reliability};
use counterweight::ndarray::Array1;
use counterweight::pipeline::{Classifier, Learner, Logistic, LogisticModel, Training};
use counterweight::prevalence::ClassCounts;
use counterweight::resampling::{KeyedSampler, LocalCaseControl, Target, hash_id};
use data::{Flights, Result};

const SEEDS: u64 = 20;

fn learner() -> Logistic {
    Logistic::new().categorical_columns(&[12, 13, 14])
}

fn train(rows: &Flights) -> Result<LogisticModel> {
    Ok(learner().fit(&Training::new(&rows.x, &rows.cancelled)?)?)
}

fn score(model: &LogisticModel, rows: &Flights) -> Result<Array1<f64>> {
    Ok(model.probabilities(rows.x.view())?.column(1).to_owned())
}

fn main() -> Result<()> {
    let flights = Flights::load()?;
    let tenth = |row: usize| hash_id((row as u64).to_le_bytes()) % 10;
    let parts = [0..1, 1..7, 7..10];
    let [first, stream, test] = parts.map(|part| flights.filter(|row| part.contains(&tenth(row))));
    let pilot = train(&first)?;
    let pilot_scores = score(&pilot, &stream)?;

    println!(
        "{:24}{:>8}{:>10}{:>14}{:>8}",
        "", "rows", "log loss", "mean / prior", "ECE"
    );
    let report = |name: &str, runs: &[(usize, Array1<f64>)]| -> Result<()> {
        let (y, mut means) = (&test.cancelled, Array1::<f64>::zeros(4));
        for (rows, p) in runs {
            let bins = Reliability::new(y, p, &true, Binning::Quantile(10))?;
            let (loss, ratio) = (
                Losses::binary(y, p, &true)?.log_loss(),
                p.sum() / y.mapv(f64::from).sum(),
            );
            let figures = vec![*rows as f64, loss, ratio, bins.expected_calibration_error()];
            means += &(Array1::from(figures) / runs.len() as f64);
        }
        let [rows, loss, ratio, error] = [0, 1, 2, 3].map(|at| means[at]);
        println!("{name:24}{rows:8.0}{loss:10.5}{ratio:14.3}{error:8.4}");
        Ok(())
    };
    report("the pilot", &[(first.days.len(), score(&pilot, &test)?)])?;
    report(
        "all rows",
        &[(stream.days.len(), score(&train(&stream)?, &test)?)],
    )?;

    for scale in [1.0, 0.25] {
        let (mut local, mut uniform) = (Vec::new(), Vec::new());
        for seed in 0..SEEDS {
            let (rows, model) = train_locally(
                &stream,
                &pilot_scores,
                LocalCaseControl::new(seed).scale(scale),
            )?;
            local.push((rows, score(&model, &test)?));
            uniform.push(undersample(&stream, &test, rows, seed)?);
        }
        report(&format!("local, scale {scale}"), &local)?;
        report("by class, as many rows", &uniform)?;
        let loss = |(_, p): &(usize, Array1<f64>)| Losses::binary(&test.cancelled, p, &true);
        let mut wins = 0;
        for (local, uniform) in local.iter().zip(&uniform) {
            wins += usize::from(loss(local)?.log_loss() < loss(uniform)?.log_loss());
        }
        println!("  local has the lower loss for {wins} of {SEEDS} seeds");
    }
    Ok(())
}

/// The number of rows kept, and a model of all rows that is trained on them.
fn train_locally(
    stream: &Flights,
    pilot: &Array1<f64>,
    sampler: LocalCaseControl,
) -> Result<(usize, LogisticModel)> {
    let keep = |row: usize| sampler.keep(stream.cancelled[row], pilot[row], row as u64);
    let kept: Vec<Option<f64>> = (0..pilot.len())
        .map(keep)
        .collect::<counterweight::Result<_>>()?;
    let sample = stream.filter(|row| kept[row].is_some());
    let offsets: Vec<f64> = kept.into_iter().flatten().collect();
    let rows = Training::new(&sample.x, &sample.cancelled)?;
    Ok((
        offsets.len(),
        learner().fit_with_offsets(&rows, &offsets, &true)?,
    ))
}

/// Keeps about `rows` rows, half from each class. Returns their number and the predictions.
fn undersample(
    stream: &Flights,
    test: &Flights,
    rows: usize,
    seed: u64,
) -> Result<(usize, Array1<f64>)> {
    let counts = ClassCounts::from_labels(&stream.cancelled)?;
    let rare = counts.get(&true).min(rows / 2);
    let target = Target::Counts(vec![(true, rare), (false, rows - rare)]);
    let sampler = KeyedSampler::from_counts(&counts, &target, seed)?;
    let keeps = |(class, id)| sampler.keeps(class, id);
    let kept = stream.cancelled.iter().zip(0..).map(keeps);
    let kept: Vec<bool> = kept.collect::<counterweight::Result<_>>()?;
    let sample = stream.filter(|row| kept[row]);
    let raw = score(&train(&sample)?, test)?;
    Ok((
        sample.days.len(),
        sampler.correction().apply_binary(&raw, &true)?,
    ))
}
