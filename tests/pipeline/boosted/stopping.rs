//! Early stopping, alone and in a pipeline.

use std::sync::Mutex;

use counterweight::cost::CostMatrix;
use counterweight::metrics::Guarantee;
use counterweight::pipeline::{
    AnyModel, Boosted, FitOptions, Fitted, Logistic, Pipeline, Training, compare,
};
use counterweight::resampling::{BalancedBags, RandomOver, Smote};
use counterweight::validation::{Split, StratifiedKFold};
use ndarray::{Array2, ArrayView2, Axis};
use rand::RngExt;

use super::{curved, fit, skill};
use crate::common;
use crate::pipeline::costs;

fn noise(rows: usize, seed: u64) -> (Array2<f64>, Vec<bool>) {
    let mut rng = common::rng(!seed);
    (
        common::gaussian(rows, 3, seed),
        (0..rows).map(|_| rng.random_bool(0.1)).collect(),
    )
}

/// More trees than a fit to noise needs, and far fewer than memorising it takes.
const FEW: usize = 100;

#[test]
fn it_stops_where_held_out_rows_say() {
    let (x, y, _) = curved(3000, 1);
    let [stopped, too_few, too_many] = [
        Boosted::new(),
        Boosted::new().trees(5),
        Boosted::new().trees(600),
    ]
    .map(|learner| fit(&learner, &x, &y));
    assert_eq!((too_few.trees(), too_many.trees()), (5, 600));
    assert!(skill(&stopped) > 0.7 && skill(&stopped) > 0.2 + skill(&too_few).max(skill(&too_many)));
}

#[test]
fn copies_and_made_up_rows_do_not_keep_it_going() {
    let (x, y) = noise(600, 1);
    let thrice = Vec::from_iter((0..1800).map(|row| row % 600));
    let labels = Vec::from_iter(thrice.iter().map(|&row| y[row]));
    assert!(fit(&Boosted::new(), &x.select(Axis(0), &thrice), &labels).trees() <= FEW);

    let plain = || Pipeline::new(Boosted::new());
    let wrapped = Pipeline::new(|rows: &Training<f64, bool>| {
        counterweight::pipeline::Learner::fit(&Boosted::new(), rows)
    });
    for pipeline in [
        plain().sampler(RandomOver::new()),
        plain().sampler(Smote::new()),
        plain().sampler(Smote::new()).calibrate(false),
        plain().balanced_weights(),
        plain().bags(BalancedBags::new().bags(2)),
        wrapped.sampler(RandomOver::new()).calibrate(false),
    ] {
        let fitted = pipeline.fit_binary(&x, &y, &true, costs(), 0).unwrap();
        assert!(fitted.models()[0].trees() <= FEW, "{pipeline:?}");
    }
}

#[test]
fn it_respects_the_splits_of_groups() {
    // The rows of a group are nearly equal and share a label, which says nothing of other groups.
    let (centres, labels) = noise(300, 1);
    let groups = Vec::from_iter((0..1800).map(|row| row / 6));
    let x = centres.select(Axis(0), &groups) + common::gaussian(1800, 3, 2) * 1e-4;
    let y = Vec::from_iter(groups.iter().map(|&group| labels[group]));
    let splits = StratifiedKFold::new().split_groups(&y, &groups, 0).unwrap();
    for calibrate in [true, false] {
        let pipeline = Pipeline::new(Boosted::new()).calibrate(calibrate);
        let trees = |options: FitOptions| {
            pipeline
                .fit_binary(&x, &y, &true, costs(), options)
                .unwrap()
                .models()[0]
                .trees()
        };
        assert!(
            trees(FitOptions::new(0).splits(&splits)) <= FEW && trees(FitOptions::new(0)) > 2 * FEW
        );
    }
}

#[test]
fn the_rows_of_a_guarantee_play_no_part_in_the_model() {
    let (x, y, _) = curved(3000, 1);
    let splits = [(0..1000, 1000..2000), (0..2000, 2000..3000)]
        .map(|(train, test)| Split::new(train.collect(), test.collect()).unwrap());
    let (mut other_x, mut other_y) = (x.clone(), y.clone());
    let (new_x, new_y, _) = curved(1000, 2);
    other_x.slice_mut(ndarray::s![2000.., ..]).assign(&new_x);
    other_y[2000..].copy_from_slice(&new_y);
    for splits in [&splits[..], &splits[1..]] {
        let [a, b] = [(&x, &y), (&other_x, &other_y)].map(|(x, y)| {
            let options = FitOptions::new(0).splits(splits);
            Pipeline::new(Boosted::new())
                .fit_binary(x, y, &true, Guarantee::recall(0.5), options)
                .unwrap()
        });
        assert!(a.models() == b.models() && a.threshold() != b.threshold());
    }
}

#[test]
fn the_folds_that_calibrate_also_stop_it() {
    let ((x, y, _), sizes) = (curved(1000, 1), Mutex::new(Vec::new()));
    let pipeline = Pipeline::new(Boosted::new()).prepare(|rows: &Training<f64, bool>| {
        sizes.lock().unwrap().push(rows.y().len());
        Ok(|x: ArrayView2<f64>| Ok((&x.column(0) * &x.column(1)).insert_axis(Axis(1))))
    });
    let fitted = pipeline.fit_binary(&x, &y, &true, costs(), 0).unwrap();
    assert_eq!(*sizes.lock().unwrap(), [800, 800, 800, 800, 800, 1000]);
    assert!(fitted.flags(&[2.0, 2.0, 0.0]).unwrap() && !fitted.flags(&[2.0, -2.0, 0.0]).unwrap());
}

#[test]
fn a_class_of_one_row_is_no_obstacle() {
    let (x, _) = noise(200, 1);
    let class = |row| {
        if row == 0 {
            2
        } else {
            u8::from(x[[row, 0]] > 1.0)
        }
    };
    let y: Vec<u8> = (0..200).map(class).collect();
    let costs = CostMatrix::from_fn(0..3_u8, 0..3_u8, |a, b| f64::from(a != b)).unwrap();
    let fitted = Pipeline::new(Boosted::new())
        .fit(&x, &y, &costs, 0)
        .unwrap();
    assert_eq!(
        fitted
            .decide(&ndarray::array![[2.0, 0.0, 0.0], [-1.0, 0.0, 0.0]])
            .unwrap()
            .to_vec(),
        [1, 0]
    );

    let lone: Vec<bool> = (0..200).map(|row| row == 0).collect();
    assert!(fit(&Boosted::new(), &x, &lone).trees() <= FEW);
}

#[test]
fn either_learner_can_win_and_be_saved() {
    let candidates = [
        ("logistic", Pipeline::new(Logistic::new()).into_any()),
        ("trees", Pipeline::new(Boosted::new()).into_any()),
    ];
    let ((x, y, _), (line_x, line_y)) = (curved(2000, 1), crate::pipeline::sample(1000, 1));
    for (x, y, is_curved) in [(x, y, true), (line_x, line_y, false)] {
        let fitted: Fitted<bool, AnyModel> = compare(&candidates, &x, &y, &true, costs(), 0)
            .unwrap()
            .fit()
            .unwrap();
        assert_eq!(matches!(fitted.models(), [AnyModel::Boosted(_)]), is_curved);
        for (format, loaded) in common::round_trips(&fitted) {
            assert_eq!(
                loaded.scores(&x).unwrap(),
                fitted.scores(&x).unwrap(),
                "{format:?}"
            );
        }
        if let [AnyModel::Boosted(model)] = fitted.models() {
            let alone = Pipeline::new(Boosted::new())
                .fit_binary(&x, &y, &true, costs(), 0)
                .unwrap();
            assert!(*model == alone.models()[0]);
        }
    }
}
