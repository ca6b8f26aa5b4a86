//! Clean and spoilt real tables.

use counterweight::pipeline::Logistic;
use ndarray::{Array2, Axis};
use rand::RngExt;

use super::dirty::pipeline_cost;
use super::{fit, predict};
use crate::common;

struct Table {
    x: Array2<f64>,
    y: Vec<usize>,
    categorical: Vec<usize>,
}

impl Table {
    /// With the classes of `negative` against the rest.
    fn load(name: &'static str, negative: &[&str]) -> Self {
        let data = common::data_set(name);
        let class = |label: &String| usize::from(!negative.contains(&label.as_str()));
        Self {
            y: data.y.iter().map(class).collect(),
            x: data.x,
            categorical: data.categorical,
        }
    }

    /// A random half of the rows, and the other half.
    fn halves(&self, seed: u64) -> [(Array2<f64>, Vec<usize>); 2] {
        let mut rng = common::rng(seed);
        let parts: (Vec<usize>, _) = (0..self.y.len()).partition(|_| rng.random_bool(0.5));
        [parts.0, parts.1].map(|rows| {
            let y = rows.iter().map(|&row| self.y[row]).collect();
            (self.x.select(Axis(0), &rows), y)
        })
    }

    /// The mean cost on new rows over 20 splits, when a miss costs `miss` false alarms.
    fn cost(&self, miss: f64) -> f64 {
        let learner = Logistic::new().categorical_columns(&self.categorical);
        let of_split = |seed| {
            let [(x, y), (new, actual)] = self.halves(seed);
            let p = predict(&fit(&learner, &x, &y).unwrap(), &new);
            let cost = |(&class, &p): (&usize, &f64)| {
                [[0.0, 1.0], [miss, 0.0]][class][usize::from(p * (1.0 + miss) > 1.0)]
            };
            actual.iter().zip(p.column(1)).map(cost).sum::<f64>() / actual.len() as f64
        };
        (0..20).map(of_split).sum::<f64>() / 20.0
    }

    /// With `value` in about this share of the numeric cells.
    fn spoilt(&self, share: f64, value: f64) -> Self {
        let (mut x, mut rng) = (self.x.clone(), common::rng(99));
        for ((_, column), cell) in x.indexed_iter_mut() {
            if !self.categorical.contains(&column) && rng.random_bool(share) {
                *cell = value;
            }
        }
        let (y, categorical) = (self.y.clone(), self.categorical.clone());
        Self { x, y, categorical }
    }
}

#[test]
#[ignore = "needs the real data sets"]
fn clean_tables_cost_no_more_than_with_plain_standardisation() {
    // The last number is the cost with every cell standardised and none bounded.
    for (name, negative, miss, plain) in [
        ("abalone19", &["negative"][..], 99.0, 0.5159),
        ("ecoli", &["cp", "im", "pp"], 9.0, 0.2608),
        ("german", &["1"], 5.0, 0.5699),
        ("mammography", &["-1"], 19.0, 0.1410),
        ("page-blocks", &["1"], 19.0, 0.3553),
        ("satimage", &["1", "2", "3", "5", "7"], 9.0, 0.5395),
    ] {
        let cost = Table::load(name, negative).cost(miss);
        println!("{name}: {cost:.4} for {plain}");
        assert!(cost < 1.02 * plain);
    }
}

#[test]
#[ignore = "needs the real data sets"]
fn sentinels_cost_what_missing_values_do() {
    for (name, negative, miss) in [
        ("german", "1", 5.0),
        ("mammography", "-1", 19.0),
        ("page-blocks", "1", 19.0),
    ] {
        let table = Table::load(name, &[negative]);
        for (share, value) in [(0.01, 1e300), (0.05, 99999.0), (0.2, -9999.0)] {
            let [cost, expected] = [value, f64::NAN].map(|v| table.spoilt(share, v).cost(miss));
            println!("{name}, {share} of {value:e}: {cost:.4} for {expected:.4}");
            // A sentinel is shrunk less than a gap, so where it is rare its logit is noisier.
            assert!(cost < 1.05 * expected);
        }
    }
}

#[test]
#[ignore = "needs the real data sets"]
fn one_row_of_sentinels_leaves_the_cost_on_mammography() {
    let [(x, y), (new, actual)] = Table::load("mammography", &["-1"]).halves(0);
    let clean = pipeline_cost((&x, &y), (&new, &actual));
    for (class, value) in [(0, -9999.0), (1, -9999.0), (0, 99999.0), (1, 1e300)] {
        let mut x = x.clone();
        x.row_mut(y.iter().position(|&c| c == class).unwrap())
            .fill(value);
        let cost = pipeline_cost((&x, &y), (&new, &actual));
        println!("{value:e} in class {class}: {cost:.4} for {clean:.4}");
        assert!(cost < 1.05 * clean);
    }
}
