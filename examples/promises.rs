//! Measures, by simulation, how often each guarantee holds on the population.
//!
//! `cargo run --release --example promises [RUNS]`, with `COUNTERWEIGHT_DATA` for the real scores.

use counterweight::metrics::{BinaryCounts, Guarantee, PredictionSets, Ranking};
use counterweight::ndarray::{Array2, Axis, s};
use counterweight::pipeline::{Classifier, Learner, Logistic, Pipeline, Training};
use counterweight::resampling::Smote;
use counterweight::{Error, Result};
use rand::{Rng, RngExt};
use rayon::prelude::*;

/// A fit costs far more than a threshold.
const RUNS_PER_FIT: usize = 10;

/// The rows from which samples are drawn with replacement.
struct Population {
    name: &'static str,
    x: Array2<f64>,
    y: Vec<bool>,
    scores: Vec<f64>,
    ranking: Ranking,
    /// The negative rows, and the positive ones.
    rows_by_class: [Vec<usize>; 2],
}

impl Population {
    /// The scores are a logistic model's, rounded to multiples of `step`.
    fn new(name: &'static str, x: Array2<f64>, y: Vec<bool>, step: f64) -> Result<Self> {
        let model = Logistic::new().fit(&Training::new(&x, &y)?)?;
        let p = model.probabilities(x.view())?;
        let scores: Vec<f64> = p
            .column(1)
            .iter()
            .map(|p| (p / step).round() * step)
            .collect();
        Ok(Self {
            ranking: Ranking::new(&y, &scores, &true)?,
            rows_by_class: [false, true]
                .map(|class| (0..y.len()).filter(|&row| y[row] == class).collect()),
            name,
            x,
            y,
            scores,
        })
    }

    /// Draws a sample with `positives` positive rows: exactly, or else on average.
    fn draw(&self, positives: usize, exactly: bool, rng: &mut impl Rng) -> Vec<usize> {
        let rows = (positives as f64 / self.ranking.prevalence()) as usize;
        let draw = |at| match &self.rows_by_class[usize::from(at < positives)] {
            class if exactly => class[rng.random_range(0..class.len())],
            _ => rng.random_range(0..self.y.len()),
        };
        (0..rows).map(draw).collect()
    }

    fn labels(&self, rows: &[usize]) -> Vec<bool> {
        rows.iter().map(|&row| self.y[row]).collect()
    }

    fn rank(&self, rows: &[usize]) -> Result<Ranking> {
        let scores: Vec<f64> = rows.iter().map(|&row| self.scores[row]).collect();
        Ranking::new(&self.labels(rows), &scores, &true)
    }

    /// The population's rates under the thresholds of one sample, in the order of the table.
    fn trial(&self, positives: usize, seed: u64) -> Result<[Option<f64>; 6]> {
        let mut rng = test_data::rng(seed);
        let rows = self.draw(positives, true, &mut rng);
        let (fixed, free) = (
            self.rank(&rows)?,
            self.rank(&self.draw(positives, false, &mut rng))?,
        );
        let truly = |ranking: &Ranking, guarantee| {
            let found = ranking.guaranteed_threshold(guarantee).ok()?;
            self.ranking.at_threshold(found.threshold()).ok()
        };
        let meets = |counts: &BinaryCounts| counts.recall() >= Some(0.9);
        let just_met = fixed.best_threshold_where(BinaryCounts::specificity, meets)?;

        let probabilities = rows
            .iter()
            .map(|&row| [1.0 - self.scores[row], self.scores[row]]);
        let probabilities = Array2::from(probabilities.collect::<Vec<_>>());
        let sets = PredictionSets::fit(&self.labels(&rows), &probabilities, [false, true], 0.9)?;

        let rows = self.draw(3 * positives, true, &mut rng);
        let (x, y) = (self.x.select(Axis(0), &rows), self.labels(&rows));
        let pipeline = Pipeline::new(Logistic::new()).sampler(Smote::new());
        let whole_job = || match pipeline.fit_binary(&x, &y, &true, Guarantee::recall(0.9), seed) {
            Ok(fitted) => {
                let caught = fitted.decide(&self.x.select(Axis(0), &self.rows_by_class[1]))?;
                Ok(caught.mapv(f64::from).mean())
            }
            // A small population gives many duplicate rows, so the fit may fail. That breaks no guarantee.
            Err(Error::TooFewRows { .. } | Error::Undefined { .. }) => Ok(None),
            Err(error) => Err(error),
        };
        Ok([
            self.ranking.at_threshold(just_met.threshold())?.recall(),
            truly(&fixed, Guarantee::recall(0.9)).and_then(|counts| counts.recall()),
            if seed.is_multiple_of(RUNS_PER_FIT as u64) {
                whole_job()?
            } else {
                None
            },
            truly(&fixed, Guarantee::false_positive_rate(0.05))
                .and_then(|c| c.false_positive_rate()),
            truly(&free, Guarantee::precision(0.5)).and_then(|counts| counts.precision()),
            self.ranking.at_threshold(sets.thresholds()[1])?.recall(),
        ])
    }
}

fn populations() -> Result<Vec<Population>> {
    let y: Vec<bool> = (0..200_000).map(|row| row % 10 == 0).collect();
    let mut x = test_data::gaussian(y.len(), 2, 1);
    x.slice_mut(s![..;10, 0]).mapv_inplace(|value| value + 1.8);
    let fine = f64::EPSILON;
    let mut all = vec![
        Population::new("Gaussian", x.clone(), y.clone(), fine)?,
        Population::new("Gaussian, in 64ths", x, y, 1.0 / 64.0)?,
    ];
    if std::env::var_os("COUNTERWEIGHT_DATA").is_some() {
        for (name, rare) in [("mammography", "1"), ("page-blocks", "2"), ("german", "2")] {
            let data = test_data::data_set(name);
            let y = data.y.iter().map(|label| label == rare).collect();
            all.push(Population::new(name, data.x, y, fine)?);
        }
    }
    Ok(all)
}

fn main() -> std::result::Result<(), Box<dyn std::error::Error>> {
    let runs: u64 = std::env::args()
        .nth(1)
        .map_or(Ok(2000), |runs| runs.parse())?;
    println!(
        "| Scores | Positives | Recall 90%, no guarantee | Recall 90% | The same by `Pipeline` | False \
         positives 5% | Precision 50% | Proved | Set coverage |\n|---|---|---|---|---|---|---|---|---|"
    );
    for population in populations()? {
        for positives in [30, 100, 1000] {
            let trials = (0..runs)
                .into_par_iter()
                .map(|seed| population.trial(positives, seed));
            let trials = trials.collect::<Result<Vec<_>>>()?;
            let rates = |at: usize| trials.iter().filter_map(move |trial| trial[at]);
            let mean = |at| 100.0 * rates(at).sum::<f64>() / rates(at).count() as f64;
            let cell = |at, tried: usize, broken: fn(&f64) -> bool| {
                let held = 100.0 - 100.0 * rates(at).filter(broken).count() as f64 / tried as f64;
                match rates(at).count() {
                    0 => format!("{held:.1}"),
                    _ => format!("{held:.1} ({:.1})", mean(at)),
                }
            };
            let fits = trials.len().div_ceil(RUNS_PER_FIT);
            let [naive, recall, mut whole] = [(0, trials.len()), (1, trials.len()), (2, fits)]
                .map(|(at, tried)| cell(at, tried, |&rate| rate < 0.9));
            if let failed @ 1.. = fits - rates(2).count() {
                whole += &format!(", {failed} of {fits} failed");
            }
            println!(
                "| {} | {positives} | {naive} | {recall} | {whole} | {} | {} | {:.0} | {:.1} |",
                population.name,
                cell(3, trials.len(), |&rate| rate > 0.05),
                cell(4, trials.len(), |&rate| rate < 0.5),
                100.0 * rates(4).count() as f64 / trials.len() as f64,
                mean(5),
            );
        }
    }
    Ok(())
}
