//! Measures, by simulation, how often the 95% intervals of `metrics` cover the truth: those for the
//! AUC with few positives, and those for sampled rows.
//!
//! `cargo run --release --example auc_coverage [RUNS]`
//!
//! With `COUNTERWEIGHT_DATA` set, it also draws from a model's scores on the real data sets.

use std::error::Error;
use std::path::Path;

use counterweight::Interval;
use counterweight::data::Weighted;
use counterweight::metrics::{
    AucComparison, BinaryCounts, Binning, Ranking, Rate, Reliability, roc_auc,
};
use counterweight::ndarray::{Array2, Axis};
use counterweight::pipeline::{Classifier, Learner, Logistic, Training};
use counterweight::prevalence::ClassCounts;
use counterweight::validation::StratifiedKFold;
use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};
use rand_distr::StandardNormal;

type Result<T> = std::result::Result<T, Box<dyn Error>>;

const LEVEL: f64 = 0.95;
const POSITIVES: [usize; 6] = [5, 10, 20, 50, 100, 200];
const NEGATIVES: usize = 1000;

/// The distance between two unit normals for AUCs of 0.7, 0.8, 0.9, 0.95 and 0.99.
const SHIFTS: [f64; 5] = [0.7416, 1.1902, 1.8124, 2.3262, 3.29];

/// Labelled scores that samples are drawn from, so that the truth is known.
struct Population {
    name: String,
    actual: Vec<bool>,
    scores: Vec<f64>,
}

impl Population {
    /// One row in ten is positive, and a share `hidden` of the positives score like negatives.
    fn normal(name: &str, shift: f64, hidden: f64) -> Self {
        let mut rng = Xoshiro256PlusPlus::seed_from_u64(0);
        let actual: Vec<bool> = (0..200_000).map(|row| row % 10 == 0).collect();
        let mut score = |&positive: &bool| {
            let is_shifted = positive && !rng.random_bool(hidden);
            rng.sample::<f64, _>(StandardNormal) + f64::from(is_shifted) * shift
        };
        Self {
            name: name.into(),
            scores: actual.iter().map(&mut score).collect(),
            actual,
        }
    }

    /// The out-of-fold probabilities of the rarest class of a data set, by logistic regression.
    fn real(folder: &Path, name: &str) -> Result<Self> {
        let text = std::fs::read_to_string(folder.join(format!("{name}.csv")))?;
        let (mut cells, mut labels) = (Vec::new(), Vec::new());
        for line in text.lines().skip(1) {
            let (features, label) = line.rsplit_once(',').ok_or("a line has no label")?;
            for cell in features.split(',') {
                cells.push(cell.parse::<f64>()?);
            }
            labels.push(label);
        }
        let x = Array2::from_shape_vec((labels.len(), cells.len() / labels.len()), cells)?;
        let rare = *ClassCounts::from_labels(&labels)?.minority();
        let actual: Vec<bool> = labels.iter().map(|&label| label == rare).collect();
        let mut scores = vec![0.0; actual.len()];
        for split in StratifiedKFold::new().split(&actual, 0)? {
            let y: Vec<bool> = split.train().iter().map(|&row| actual[row]).collect();
            let model =
                Logistic::new().fit(&Training::new(&x.select(Axis(0), split.train()), &y)?)?;
            let p = model.probabilities(x.select(Axis(0), split.test()).view())?;
            for (&row, &p) in split.test().iter().zip(p.column(1)) {
                scores[row] = p;
            }
        }
        Ok(Self {
            name: name.into(),
            actual,
            scores,
        })
    }

    fn scores_of(&self, positive: bool) -> Vec<f64> {
        let rows = (0..self.actual.len()).filter(|&row| self.actual[row] == positive);
        rows.map(|row| self.scores[row]).collect()
    }
}

/// How often intervals covered the truth. An error counts as not covering.
#[derive(Default)]
struct Coverage {
    runs: f64,
    covered: f64,
}

impl Coverage {
    fn add(&mut self, interval: counterweight::Result<Interval>, truth: f64) {
        self.runs += 1.0;
        self.covered += f64::from(interval.is_ok_and(|interval| interval.contains(truth)));
    }

    fn percent(&self) -> f64 {
        100.0 * self.covered / self.runs
    }
}

fn few_positives(population: &Population, runs: usize) -> Result<()> {
    let truth = roc_auc(&population.actual, &population.scores, &true)?;
    let by_class = [false, true].map(|positive| population.scores_of(positive));
    let mut rng = Xoshiro256PlusPlus::seed_from_u64(1);
    print!("| {} | {truth:.3} |", population.name);
    for positives in POSITIVES {
        let actual: Vec<bool> = (0..positives + NEGATIVES)
            .map(|row| row < positives)
            .collect();
        let mut coverage = Coverage::default();
        for _ in 0..runs {
            let from = actual
                .iter()
                .map(|&positive| &by_class[usize::from(positive)]);
            let scores: Vec<f64> = from
                .map(|scores| scores[rng.random_range(0..scores.len())])
                .collect();
            let ranking = Ranking::new(&actual, &scores, &true)?;
            coverage.add(ranking.roc_auc_interval(LEVEL), truth);
        }
        print!(" {:.1} |", coverage.percent());
    }
    println!();
    Ok(())
}

/// Draws 600 rows with probabilities proportional to `chance(class, score, noise)`.
fn sampled(name: &str, chance: fn(bool, f64, f64) -> f64, runs: usize) -> Result<()> {
    const THRESHOLD: f64 = 1.5;
    let Population { actual, scores, .. } = Population::normal(name, SHIFTS[2], 0.0);
    let mut rng = Xoshiro256PlusPlus::seed_from_u64(2);
    let chances = actual.iter().zip(&scores);
    let chances = chances.map(|(&y, &score)| chance(y, score, rng.sample(StandardNormal)));
    let chances: Vec<f64> = chances.collect();
    let mut reached = chances.clone();
    (1..reached.len()).for_each(|row| reached[row] += reached[row - 1]);
    let total = reached[reached.len() - 1];

    let squash = |scores: &[f64]| Vec::from_iter(scores.iter().map(|z| 1.0 / (1.0 + (-z).exp())));
    let bins = || Binning::Edges(vec![0.6, 0.9]);
    let auc = roc_auc(&actual, &scores, &true)?;
    let counts = BinaryCounts::from_scores(&actual, &scores, &true, THRESHOLD)?;
    let middle = Reliability::new(&actual, &squash(&scores), &true, bins())?.bins()[1].observed();
    let rates = [
        (Rate::Recall, counts.recall()),
        (Rate::Precision, counts.precision()),
        (Rate::Accuracy, Some(counts.accuracy())),
    ];
    let mut found = <[Coverage; 7]>::default();
    for _ in 0..runs {
        let draw = |_| {
            let point = rng.random_range(0.0..total);
            let row = reached.partition_point(|&reached| reached <= point);
            (actual[row], scores[row], total / 600.0 / chances[row])
        };
        let (y, first, weights): (Vec<_>, Vec<_>, Vec<_>) = (0..600).map(draw).collect();
        let sample = Weighted::sampled(&y, &weights);
        found[0].add(
            Ranking::new(Weighted::counts(&y, &weights), &first, &true)?.roc_auc_interval(LEVEL),
            auc,
        );
        found[1].add(
            Ranking::new(sample, &first, &true)?.roc_auc_interval(LEVEL),
            auc,
        );
        let flagged: Vec<bool> = first.iter().map(|&score| score >= THRESHOLD).collect();
        for (found, (rate, truth)) in found[2..5].iter_mut().zip(rates) {
            found.add(
                BinaryCounts::from_decisions(sample, &flagged, &true)?.interval(rate, LEVEL),
                truth.ok_or("no rate")?,
            );
        }
        let reliability = Reliability::new(sample, &squash(&first), &true, bins())?;
        found[5].add(reliability.bins()[1].interval(LEVEL), middle);
        // The decisions, read as scores, have their balanced accuracy as their AUC.
        let second: Vec<f64> = flagged.iter().map(|&flag| f64::from(flag)).collect();
        let difference = auc - counts.balanced_accuracy().ok_or("no rate")?;
        found[6].add(
            AucComparison::new(sample, &first, &second, &true)?.interval(LEVEL),
            difference,
        );
    }
    let cells = found.map(|coverage| format!("{:.1}", coverage.percent()));
    println!("| {name} | {} |", cells.join(" | "));
    Ok(())
}

fn main() -> Result<()> {
    let runs = std::env::args()
        .nth(1)
        .map_or(Ok(2000), |runs| runs.parse())?;
    let mut populations = Vec::from(SHIFTS.map(|shift| Population::normal("normal", shift, 0.0)));
    for (name, shift, hidden) in [
        ("10% undetectable", 3.29, 0.1),
        ("10% undetectable", 9.0, 0.1),
        ("2% undetectable", 9.0, 0.02),
    ] {
        populations.push(Population::normal(name, shift, hidden));
    }
    if let Some(folder) = std::env::var_os("COUNTERWEIGHT_DATA") {
        for name in [
            "abalone19",
            "german",
            "mammography",
            "page-blocks",
            "satimage",
        ] {
            populations.push(Population::real(folder.as_ref(), name)?);
        }
    }
    println!("Percent covered, by positives beside {NEGATIVES} negatives:\n");
    println!(
        "| Scores | AUC | {} |",
        POSITIVES.map(|n| n.to_string()).join(" | ")
    );
    println!("|{}", "---|".repeat(2 + POSITIVES.len()));
    for population in &populations {
        few_positives(population, runs)?;
    }

    println!("\nPercent covered with sampling weights:\n");
    println!("| Sampled by | AUC, as rows | AUC | Recall | Precision | Accuracy | Bin | Paired |");
    println!("|{}", "---|".repeat(8));
    sampled("class", |y, _, _| if y { 5.0 } else { 1.0 }, runs)?;
    sampled(
        "class and chance",
        |y, _, noise| noise.exp() * if y { 5.0 } else { 1.0 },
        runs,
    )?;
    sampled(
        "score",
        |_, score, _| if score > 1.0 { 10.0 } else { 1.0 },
        runs,
    )
}
