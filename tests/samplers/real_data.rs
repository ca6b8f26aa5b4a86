//! Every sampler runs on every real data set, or says what to change.

use counterweight::neighbors::Search;
use counterweight::resampling::Resample;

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
