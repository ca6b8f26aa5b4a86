//! How good is `correction()` after each sampler, compared with calibrating on held-out rows?
//!
//! It runs on the wine data, or on every CSV file in the folder that `COUNTERWEIGHT_DATA` names.
//! A file has a header, numeric cells and the label last; columns named `cat…` are left out.
//!
//! ```sh
//! cargo run --release --example correction
//! ```

mod models;

use std::path::Path;

use counterweight::calibration::{Isotonic, Platt};
use counterweight::ndarray::{Array1, Array2, Axis};
use counterweight::neighbors::Search;
use counterweight::prevalence::ClassCounts;
use counterweight::resampling::*;
use counterweight::validation::{Bootstrap, Split, StratifiedKFold};
use models::{Model, Sampler, no_sampler};

type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

/// One rare class against the rest.
struct Task {
    name: String,
    x: Array2<f64>,
    y: Array1<bool>,
}

fn samplers() -> Vec<(&'static str, Sampler)> {
    let scaled = || Search::new().standardize(true);
    let smote = || Smote::new().search(scaled());
    let edited = || EditedNeighbors::new().search(scaled());
    vec![
        ("none", no_sampler()),
        ("random under", Box::new(RandomUnder::new())),
        ("random over", Box::new(RandomOver::new())),
        ("SMOTE", Box::new(smote())),
        ("ENN", Box::new(edited().vote(Vote::Unanimous))),
        ("SMOTE + ENN", Box::new(Chain::new(smote(), edited()))),
    ]
}

fn main() -> Result<()> {
    for task in tasks()? {
        let positives = task.y.iter().filter(|&&positive| positive).count();
        println!("{}: {positives} of {} rows", task.name, task.y.len());
        println!(
            "{:22}{:>21}{:>30}{:>21}",
            "", "mean / prevalence", "Brier skill, %", "Platt - corr."
        );
        println!(
            "{:22}{:>7}{:>7}{:>7}{:>9}{:>7}{:>7}{:>7}{:>21}",
            "", "raw", "corr.", "Platt", "raw", "corr.", "Platt", "isot.", "95% interval"
        );
        for model in Model::ALL {
            for (name, sampler) in samplers() {
                print!("{:9}{name:13}", format!("{model:?}"));
                report(&task, &cross_validate(&task, model, &sampler)?)?;
            }
        }
        println!();
    }
    Ok(())
}

/// Out-of-fold probabilities, with a column each for raw, corrected, Platt and isotonic.
fn cross_validate(task: &Task, model: Model, sampler: &Sampler) -> Result<Array2<f64>> {
    let mut pooled = Array2::zeros((task.y.len(), 4));
    for (split, seed) in folds(&task.x, &task.y, 5)?.iter().zip(0..) {
        let x = task.x.select(Axis(0), split.train());
        let y = task.y.select(Axis(0), split.train());
        let x_test = task.x.select(Axis(0), split.test());

        let resampled = sampler.resample(&x, &y, seed)?;
        let raw = model.predict(resampled.x(), resampled.y(), x_test.view(), seed)?;
        let corrected = resampled.correction().apply_binary(&raw, &true)?;

        // The calibrators get their held-out rows from a second cross-validation, inside the
        // training part, so every column comes from the same model and sees no test row.
        let [held_out, _] = &model.out_of_fold((&x, &y), &**sampler, &folds(&x, &y, 3)?)?;
        let platt = Platt::fit(&y, held_out, &true)?.apply(&raw)?;
        let isotonic = Isotonic::fit(&y, held_out, &true)?.apply(&raw)?;

        for (column, p) in [raw, corrected, platt, isotonic].iter().enumerate() {
            for (&row, &p) in split.test().iter().zip(p) {
                pooled[[row, column]] = p;
            }
        }
    }
    Ok(pooled)
}

/// Folds that keep duplicate rows together, or a model would be rewarded for memorising.
///
/// A value shared by over 1% of the rows is a common case, which new rows have too, not a duplicate.
fn folds(x: &Array2<f64>, y: &Array1<bool>, folds: usize) -> Result<Vec<Split>> {
    let values = x.map_axis(Axis(1), |row| row.mapv(f64::to_bits).to_vec());
    let repeats = ClassCounts::from_labels(&values)?;
    let group = |(row, value)| (value, (100 * repeats.get(value) > y.len()).then_some(row));
    let groups: Vec<(&Vec<u64>, _)> = values.iter().enumerate().map(group).collect();
    Ok(StratifiedKFold::new()
        .folds(folds)
        .split_groups(y, &groups, 1)?)
}

fn report(task: &Task, pooled: &Array2<f64>) -> Result<()> {
    let outcome = task.y.mapv(f64::from);
    let prevalence = outcome.sum() / outcome.len() as f64;
    for column in 0..3 {
        print!("{:7.2}", pooled.column(column).sum() / outcome.sum());
    }

    // Brier skill is the share of squared error saved against always predicting the prevalence.
    let errors = (pooled - &outcome.insert_axis(Axis(1))).pow2();
    let skill = |column: usize, rows: &[usize]| {
        let error = rows.iter().map(|&row| errors[[row, column]]).sum::<f64>() / rows.len() as f64;
        100.0 * (1.0 - error / (prevalence * (1.0 - prevalence)))
    };
    let all: Vec<usize> = (0..task.y.len()).collect();
    let [raw, corrected, platt, isotonic] = [0, 1, 2, 3].map(|column| skill(column, &all));
    let gain = |rows: &[usize]| counterweight::Result::<f64>::Ok(skill(2, rows) - skill(1, rows));
    let gain = Bootstrap::new().interval(&task.y, gain, 1)?;
    let (lower, upper) = (gain.lower(), gain.upper());
    println!("{raw:9.1}{corrected:7.1}{platt:7.1}{isotonic:7.1}{lower:+11.1} to {upper:+6.1}");
    Ok(())
}

fn tasks() -> Result<Vec<Task>> {
    let Some(folder) = std::env::var_os("COUNTERWEIGHT_DATA") else {
        let (x, y) = test_data::raw::wine();
        let (name, y) = ("wine".into(), y.into());
        return Ok(vec![Task { name, x, y }]);
    };
    let mut paths = Vec::new();
    for entry in std::fs::read_dir(folder)? {
        paths.push(entry?.path());
    }
    paths.retain(|path| path.extension().is_some_and(|ending| ending == "csv"));
    paths.sort();
    if paths.is_empty() {
        return Err("COUNTERWEIGHT_DATA names a folder without CSV files".into());
    }
    paths.iter().map(|path| read(path)).collect()
}

/// The file's smallest class of at least 30 rows against the rest.
fn read(path: &Path) -> Result<Task> {
    let text = std::fs::read_to_string(path)?;
    let mut lines = text.lines();
    let header: Vec<&str> = lines.next().unwrap_or_default().split(',').collect();
    let (mut cells, mut labels) = (Vec::new(), Vec::new());
    for line in lines {
        let (features, label) = line.rsplit_once(',').ok_or("a row has no label")?;
        for (cell, column) in features.split(',').zip(&header) {
            if !column.starts_with("cat") {
                cells.push(cell.parse()?);
            }
        }
        labels.push(label);
    }
    let counts = ClassCounts::from_labels(&labels)?;
    let candidates = counts.iter().filter(|&(_, rows)| rows >= 30);
    let (rare, _) = candidates
        .min_by_key(|&(_, rows)| rows)
        .ok_or("no class has 30 rows")?;
    Ok(Task {
        name: format!(
            "{}, class {rare}",
            path.file_stem().unwrap_or_default().display()
        ),
        x: Array2::from_shape_vec((labels.len(), cells.len() / labels.len()), cells)?,
        y: labels.iter().map(|label| label == rare).collect(),
    })
}
