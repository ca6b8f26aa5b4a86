//! Every sampler runs on every real data set, or says what to change.

use counterweight::neighbors::Search;
use counterweight::resampling::{Resample, Rose, SmoteNc};
use ndarray::{Array2, Axis, s};

use super::promises;
use super::table::{Has, Setup, Sizes};
use crate::common;

/// The samplers that refuse each data set, with their messages.
fn refusals(lenient: bool) -> Vec<(&'static str, &'static str, String)> {
    let mut refused = Vec::new();
    for set in common::data_sets() {
        let setup = Setup {
            search: Search::new().standardize(lenient),
            categorical: set.categorical.clone(),
            lenient,
            ..Setup::default()
        };
        for entry in setup.samplers::<f64>() {
            if entry.has(Has::Categories) && set.categorical.is_empty() {
                continue;
            }
            let x = entry.input(&set.x);
            match entry.sampler.resample(&x, &set.y, 1) {
                Ok(out) => {
                    promises::check(&entry, (&x, set.y.view()), &set.categorical, &out);
                    let counts = out.counts_after().counts();
                    let is_balanced = counts.iter().all(|&count| count == counts[0]);
                    let has_target = matches!(entry.sizes, Sizes::Over | Sizes::Under);
                    assert!(is_balanced || !has_target, "{} on {}", entry.name, set.name);
                }
                Err(error) => refused.push((set.name, entry.name, error.to_string())),
            }
        }
    }
    refused
}

#[test]
#[ignore = "needs COUNTERWEIGHT_DATA"]
fn a_refusal_names_the_class_and_an_option_to_change() {
    let refused = refusals(false);
    assert!(refused.iter().any(|r| (r.0, r.1) == ("ecoli", "SMOTE")));
    for (set, sampler, message) in refused {
        let is_actionable = message.contains("class \"") && message.contains('`');
        assert!(is_actionable, "{sampler} on {set}: {message}");
    }
}

#[test]
#[ignore = "needs COUNTERWEIGHT_DATA"]
fn with_those_options_every_sampler_runs() {
    assert_eq!(refusals(true), []);
}

#[test]
#[ignore = "needs COUNTERWEIGHT_DATA"]
fn cleaners_leave_the_rare_classes_whole() {
    for set in ["page-blocks", "ecoli"].map(common::data_set) {
        for entry in Setup::default().samplers::<f64>() {
            if entry.sizes == Sizes::Cleaned {
                let out = entry.sampler.resample(&set.x, &set.y, 1).unwrap();
                let (before, after) = (out.counts_before().counts(), out.counts_after().counts());
                let is_whole = |(&size, &left)| size == left || size * before.len() >= set.y.len();
                let mut sizes = before.iter().zip(after);
                assert!(sizes.all(is_whole), "{}: {after:?}", entry.name);
            }
        }
    }
}

#[test]
#[ignore = "needs COUNTERWEIGHT_DATA"]
fn new_rows_of_german_credit_could_be_real() {
    let set = common::data_set("german");
    let rose = Rose::new().categorical_columns(&set.categorical);
    let out = rose.resample(&set.x, &set.y, 1).unwrap();
    assert_eq!(out.x().iter().filter(|&&value| value < 0.0).count(), 0);

    // The purpose is the category with the most levels.
    let levels = |&column: &usize| set.x.column(column).fold(0.0, |most, &v| v.max(most)) as usize;
    let purpose = set.categorical.iter().copied().max_by_key(levels).unwrap();
    let (width, dummies) = (set.x.ncols(), levels(&purpose) + 1);
    let x = Array2::from_shape_fn((1000, width + dummies), |(row, column)| match column {
        _ if column >= width => f64::from(set.x[[row, purpose]] == (column - width) as f64),
        _ if column == purpose => 0.0,
        _ => set.x[[row, column]],
    });
    let categorical: Vec<usize> = set
        .categorical
        .into_iter()
        .chain(width..x.ncols())
        .collect();
    let out = SmoteNc::new(&categorical).resample(&x, &set.y, 1).unwrap();
    let purposes = out.x().slice(s![.., width..]).sum_axis(Axis(1));
    assert_eq!(purposes.iter().filter(|&&count| count != 1.0).count(), 0);
}
