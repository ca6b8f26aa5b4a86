//! The serialised format.

use counterweight::data::Weighted;
use counterweight::prevalence::{
    AdjustedCount, ClassCounts, Prevalence, PriorShift, SoftAdjustedCount,
};
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use super::gaussian;
use crate::common::{assert_stored, refusal, round_trips};

/// Pins `value`, and checks that loading refuses each fault with a message that holds its word.
fn check<T>(name: &str, value: &T, faults: &[(&str, Value, &str)])
where
    T: Serialize + DeserializeOwned + PartialEq + std::fmt::Debug,
{
    assert_stored(name, value);
    let general = [
        ("version", json!(99), "newer release"),
        ("classes", json!([true, false]), "unsorted"),
        ("classes", json!([true, true]), "twice"),
        ("classes", json!([true]), "`classes` has 1"),
        ("other", json!(0), "unknown field"),
    ];
    for (field, replacement, word) in general.iter().chain(faults) {
        let message = refusal::<T>(name, field, replacement.clone());
        assert!(message.contains(word), "{name}.{field}: {message}");
    }
}

#[test]
fn counts_shares_and_shifts_are_pinned() {
    let counts = ClassCounts::new([(true, 1), (false, 4)]).unwrap();
    check(
        "class_counts",
        &counts,
        &[("counts", json!([0, 0]), "empty")],
    );
    let faults = [
        ("shares", json!([0.5, 0.1]), "sums to"),
        ("shares", json!([-1, 2]), "from 0 to 1"),
    ];
    check("prevalence", &counts.prevalence(), &faults);
    let shift = PriorShift::new(
        &Prevalence::uniform([false, true]).unwrap(),
        &counts.prevalence(),
    );
    let faults = [
        ("factors", json!([0, 0]), "every class"),
        ("factors", json!([1, -1]), "0 or more"),
    ];
    check("prior_shift", &shift.unwrap(), &faults);
}

#[test]
fn adjusted_counts_are_pinned() {
    let actual = [false, false, true, true];
    let hard = AdjustedCount::fit(
        Weighted::counts(&actual, &[7.0, 1.0, 1.0, 3.0]),
        &[false, true, false, true],
    );
    let faults = [
        ("sizes", json!([8, 0]), "above 0"),
        ("rates", json!([[0.5, 0.5], [0.5, 0.5]]), "not identifiable"),
        ("rates", json!([[7, 1], [1, 3]]), "sum to 1"),
        ("rates", json!([[1, 0], [1]]), "1 column"),
    ];
    check("adjusted_count", &hard.unwrap(), &faults);

    let soft = SoftAdjustedCount::fit_binary(&actual, &[0.0, 0.0, 0.25, 0.75], &true);
    let faults = [
        ("means", json!([[1.5, -0.5], [0, 1]]), "0 or more"),
        ("caps", json!([1]), "`caps` has 1"),
        ("caps", json!([1, 0]), "above 0"),
        ("variances", json!([[0, 0]]), "1 row"),
        ("variances", json!([[0, 0], [0, -1]]), "0 or more"),
    ];
    check("soft_adjusted_count", &soft.unwrap(), &faults);
}

#[test]
fn loading_keeps_every_bit() {
    fn reloads<T: Serialize + DeserializeOwned + PartialEq + std::fmt::Debug>(value: &T) {
        let bytes = postcard::to_extend(value, Vec::new()).unwrap();
        assert_eq!(&postcard::from_bytes::<T>(&bytes).unwrap(), value);
        // JSON may be read a bit off, which no check on loading may refuse.
        assert!(!round_trips(value).is_empty());
    }
    for seed in 0..20 {
        let (actual, p) = gaussian::validation(7, 200, 1.5, seed);
        let soft = SoftAdjustedCount::fit(&actual, &p).unwrap();
        let found = soft
            .estimate(&gaussian::new_rows(
                &gaussian::one_rare(7, 0.0),
                99,
                1.5,
                seed,
            ))
            .unwrap();
        reloads(&soft);
        reloads(&AdjustedCount::fit(&actual, &gaussian::most_probable(&p)).unwrap());
        reloads(found.prevalence());
        reloads(&found.shift(&Prevalence::uniform(0..7).unwrap()).unwrap());
    }
}
