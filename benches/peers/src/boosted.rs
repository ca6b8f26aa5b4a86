//! The boosted learner against LightGBM, on the same rows and folds.

use counterweight::cost::{BinaryCosts, FalseNegative, FalsePositive};
use counterweight::data::Features;
use counterweight::metrics::{Losses, Ranking};
use counterweight::pipeline::{
    Boosted, BoostedModel, Classifier, Learner, Logistic, Pipeline, Training,
};
use counterweight::resampling::SparseRows;
use counterweight::validation::{Split, StratifiedKFold};
use ndarray::{Array2, Axis};
use test_data::bench::{self, time};
use test_data::raw;

use crate::python;
use crate::table::Row;

const MISS: f64 = 20.0;

enum Cells {
    Dense(Array2<f64>),
    Sparse(SparseRows<'static, f64>),
}

impl Cells {
    fn select(&self, rows: &[usize]) -> Self {
        match self {
            Self::Dense(x) => Self::Dense(x.select(Axis(0), rows)),
            Self::Sparse(x) => Self::Sparse(x.select(rows).unwrap()),
        }
    }

    fn features(&self) -> Features<'_, f64> {
        match self {
            Self::Dense(x) => x.into(),
            Self::Sparse(x) => x.into(),
        }
    }

    fn predict(&self, model: &dyn Classifier<f64>) -> Vec<f64> {
        let p = match self {
            Self::Dense(x) => model.probabilities(x.view()),
            Self::Sparse(x) => model.sparse_probabilities(x),
        };
        p.unwrap().column(1).to_vec()
    }
}

struct Task {
    x: Cells,
    y: Vec<bool>,
    categorical: Vec<usize>,
    splits: Vec<Split>,
}

impl Task {
    fn new(x: Cells, y: Vec<bool>, categorical: &[usize]) -> Self {
        let splits = StratifiedKFold::new().split(&y, 1).unwrap();
        Self {
            x,
            y,
            categorical: categorical.to_vec(),
            splits,
        }
    }

    fn flights() -> Self {
        let (x, y) = raw::flights();
        Self::new(Cells::Dense(x), y, &raw::FLIGHT_CATEGORIES)
    }

    fn mail() -> Self {
        let all = raw::packages();
        let x = SparseRows::from_vecs(all.ncols, all.starts, all.columns, all.values).unwrap();
        Self::new(
            Cells::Sparse(x),
            all.sections
                .iter()
                .map(|section| section == "mail")
                .collect(),
            &[],
        )
    }

    fn learner(&self) -> Boosted {
        Boosted::new().categorical_columns(&self.categorical)
    }

    fn side(&self, rows: &[usize]) -> (Cells, Vec<bool>) {
        (
            self.x.select(rows),
            rows.iter().map(|&row| self.y[row]).collect(),
        )
    }

    /// The peer's time, and its predictions for the test rows of one fold after another.
    fn peer(&self, job: &str) -> (f64, Vec<f64>) {
        let mut folds = vec![0; self.y.len()];
        for (fold, split) in self.splits.iter().enumerate() {
            split.test().iter().for_each(|&row| folds[row] = fold);
        }
        let sizes = [
            self.y.len(),
            self.x.features().schema().ncols(),
            self.categorical.len(),
        ];
        let labels = Vec::from_iter(self.y.iter().map(|&label| usize::from(label)));
        let mut numbers = [&sizes[..], &self.categorical, &labels, &folds].concat();
        let cells = match &self.x {
            Cells::Dense(x) => x.clone(),
            Cells::Sparse(x) => {
                let (starts, columns, values) = x.parts();
                numbers.extend([starts, columns].concat());
                ndarray::aview1(values).insert_axis(Axis(1)).to_owned()
            }
        };
        python::run(
            job,
            cells.view(),
            &Vec::from_iter(numbers.iter().map(|&number| number as i64)),
        )
    }

    /// The mean average precision of the folds that `p` covers, its log loss and its cost per row.
    fn measure(&self, mut p: &[f64]) -> [f64; 3] {
        let mut folds = Vec::new();
        for split in &self.splits {
            let Some(said) = p.split_off(..split.test().len()) else {
                break;
            };
            let y = Vec::from_iter(split.test().iter().map(|&row| self.y[row]));
            let cost = |(&p, &rare): (&f64, &bool)| match p >= costs().threshold() {
                true => f64::from(!rare),
                false => MISS * f64::from(rare),
            };
            folds.push([
                Ranking::new(&y, said, &true).unwrap().average_precision(),
                Losses::binary(&y, said, &true).unwrap().log_loss(),
                said.iter().zip(&y).map(cost).sum::<f64>() / y.len() as f64,
            ]);
        }
        [0, 1, 2].map(|at| folds.iter().map(|fold| fold[at]).sum::<f64>() / folds.len() as f64)
    }

    /// Times `fit` on the first fold, beside the peer's `job`.
    fn race<M>(
        &self,
        (peer, job): (&'static str, &str),
        fit: impl Fn(&Cells, &[bool]) -> M,
        predict: impl Fn(&M, &Cells) -> Vec<f64>,
    ) -> Row {
        let ((x, y), (new, _)) = (
            self.side(self.splits[0].train()),
            self.side(self.splits[0].test()),
        );
        let (ours, model) = time(|| fit(&x, &y));
        let (theirs, said) = self.peer(job);
        let [own, other] = [predict(&model, &new), said].map(|p| self.measure(&p)[0]);
        assert!(
            own > other - 0.01,
            "average precision {own} against {other}"
        );
        Row {
            ours,
            peers: vec![(peer, theirs)],
            agreement: format!("average precision {own:.3} against {other:.3}"),
        }
    }
}

fn costs() -> BinaryCosts {
    BinaryCosts::new(FalsePositive(1.0), FalseNegative(MISS)).unwrap()
}

fn hundred_trees(task: &Task, x: &Cells, y: &[bool]) -> BoostedModel {
    task.learner()
        .trees(100)
        .leaves(31)
        .fit(&Training::new(x.features(), y).unwrap())
        .unwrap()
}

pub fn fitting() -> Row {
    let task = Task::flights();
    task.race(
        ("LightGBM", "lightgbm-fit"),
        |x, y| hundred_trees(&task, x, y),
        |model, x| x.predict(model),
    )
}

pub fn predicting() -> Row {
    let task = Task::flights();
    let (x, y) = task.side(task.splits[0].train());
    let model = hundred_trees(&task, &x, &y);
    let (ours, _) = time(|| task.x.predict(&model));
    Row {
        ours,
        peers: vec![("LightGBM", task.peer("lightgbm-predict").0)],
        agreement: "as above".into(),
    }
}

pub fn whole_job() -> Row {
    let task = Task::flights();
    let pipeline = Pipeline::new(task.learner());
    task.race(
        (
            "LightGBM in `CalibratedClassifierCV`",
            "lightgbm-calibrated-fit",
        ),
        |x, y| {
            pipeline
                .fit_binary(x.features(), y, &true, costs(), 0)
                .unwrap()
        },
        |fitted, x| fitted.probabilities(x.features()).unwrap().to_vec(),
    )
}

pub fn ten_times() -> Row {
    let task = Task::flights();
    let once = time(|| hundred_trees(&task, &task.x, &task.y)).0;
    let (x, y) = task.side(&Vec::from_iter((0..10).flat_map(|_| 0..task.y.len())));
    let (ours, _) = time(|| hundred_trees(&task, &x, &y));
    Row {
        ours,
        peers: vec![("ten fits of the flights", 10.0 * once)],
        agreement: format!("{:.1} times one fit", ours / once),
    }
}

pub fn sparse_logistic() -> Row {
    let fit = |x: &Cells, y: &[bool]| {
        Logistic::new()
            .fit(&Training::new(x.features(), y).unwrap())
            .unwrap()
    };
    Task::mail().race(("scikit-learn", "sparse-logistic"), fit, |model, x| {
        x.predict(model)
    })
}

/// Of each table, the smallest class with 30 rows against the rest.
fn tasks() -> Vec<(&'static str, Task)> {
    let mut tasks = Vec::from_iter(test_data::data_sets().map(|set| {
        let size = |class: &&String| set.y.iter().filter(|label| label == class).count();
        let classes = std::collections::BTreeSet::from_iter(&set.y);
        let rare = classes
            .into_iter()
            .filter(|class| size(class) >= 30)
            .min_by_key(size)
            .unwrap();
        let y = set.y.iter().map(|label| label == rare).collect();
        (
            set.name,
            Task::new(Cells::Dense(set.x), y, &set.categorical),
        )
    }));
    tasks.extend([
        ("packages, `mail`", Task::mail()),
        ("flights", Task::flights()),
    ]);
    tasks
}

/// Defaults on both sides: the learners alone, and then calibrated for a cost.
pub fn quality() {
    bench::head(&[
        "Table",
        "Average precision",
        "LightGBM",
        "Log loss",
        "LightGBM",
        "Calibrated cost",
        "LightGBM",
    ]);
    let mut rows = Vec::new();
    for (name, task) in tasks() {
        let (mut alone, mut calibrated) = (Vec::new(), Vec::new());
        for split in &task.splits {
            let ((x, y), (new, _)) = (task.side(split.train()), task.side(split.test()));
            alone.extend(
                new.predict(
                    &task
                        .learner()
                        .fit(&Training::new(x.features(), &y).unwrap())
                        .unwrap(),
                ),
            );
            let fitted =
                Pipeline::new(task.learner()).fit_binary(x.features(), &y, &true, costs(), 0);
            calibrated.extend(fitted.unwrap().probabilities(new.features()).unwrap());
        }
        let all = [
            alone,
            task.peer("lightgbm").1,
            calibrated,
            task.peer("lightgbm-calibrated").1,
        ];
        let [own, other, own_cost, other_cost] = all.map(|p| task.measure(&p));
        rows.push([
            own[0],
            other[0],
            own[1],
            other[1],
            own_cost[2],
            other_cost[2],
        ]);
        print(name, rows[rows.len() - 1]);
    }
    print(
        "mean",
        std::array::from_fn(|at| rows.iter().map(|row| row[at]).sum::<f64>() / rows.len() as f64),
    );
}

fn print(name: &str, figures: [f64; 6]) {
    let cells = (0..6).map(|at| format!("{:.*}", if at < 2 { 3 } else { 4 }, figures[at]));
    println!("| {name} | {} |", Vec::from_iter(cells).join(" | "));
}
