//! Judges what a call returned, and counts how often it answers, so that a call which refuses
//! everything cannot pass.

use std::any::type_name;
use std::cell::RefCell;
use std::collections::BTreeMap;
use std::fmt::Debug;
use std::panic::Location;

use counterweight::prevalence::ClassCounts;
use counterweight::{Error, Result};

/// Many inputs are bad on purpose, and a call with several arguments meets one in most cases.
const LEAST_SHARE: f64 = 0.03;

/// Where a call is made, its place in a list of calls, and what it returns.
type Call = (&'static Location<'static>, usize, &'static str);

thread_local! {
    /// How often each call of this thread's test answered, and how often it was made.
    static COUNTS: RefCell<BTreeMap<Call, (u32, u32)>> = RefCell::default();
}

/// Property tests in which every call given to [`answer`] or [`answers`] must succeed at times.
macro_rules! hostile {
    (cases = $cases:expr; $($(#[$doc:meta])* fn $name:ident $inputs:tt $body:block)*) => {$(
        $(#[$doc])*
        #[test]
        fn $name() {
            proptest::proptest! {
                #![proptest_config(crate::common::cases($cases))]
                fn run $inputs $body
            }
            super::answers::require_answers(run);
        }
    )*};
}
pub(super) use hostile;

pub fn require_answers(test: fn()) {
    COUNTS.take();
    test();
    let counts = COUNTS.take();
    assert!(!counts.is_empty(), "no call was counted");
    let seldom: Vec<String> = counts
        .into_iter()
        .filter(|&(_, (answered, made))| f64::from(answered) < LEAST_SHARE * f64::from(made))
        .map(|((at, index, output), (answered, made))| {
            format!("{at}, call {index}, gave {output} {answered} times in {made}")
        })
        .collect();
    assert!(seldom.is_empty(), "too few answers:\n{}", seldom.join("\n"));
}

/// The answer, if there is one. An answer holds no NaN, and an error explains itself.
#[track_caller]
pub fn answer<T: Debug>(result: Result<T>) -> Option<T> {
    answers([result]).pop()
}

/// The answers among the results of several calls, which come in the same order in every case.
#[track_caller]
pub fn answers<T: Debug>(results: impl IntoIterator<Item = Result<T>>) -> Vec<T> {
    let mut found = Vec::new();
    for (index, result) in results.into_iter().enumerate() {
        let call = (Location::caller(), index, type_name::<T>());
        judge(call, result.as_ref().map(|value| value as &dyn Debug));
        found.extend(result);
    }
    found
}

/// For input that no call may accept.
#[track_caller]
pub fn refused<T: Debug>(result: Result<T>) {
    check_error(&result.unwrap_err());
}

#[track_caller]
fn judge(call: Call, result: Result<&dyn Debug, &Error>) {
    COUNTS.with_borrow_mut(|counts| {
        let (answered, made) = counts.entry(call).or_default();
        *answered += u32::from(result.is_ok());
        *made += 1;
    });
    match result {
        Ok(value) => {
            let text = format!("{value:?}");
            assert!(!text.contains("NaN"), "NaN in {text}");
        }
        Err(error) => check_error(error),
    }
}

#[track_caller]
fn check_error(error: &Error) {
    let text = error.to_string();
    assert!(text.contains(": "), "no cause or remedy in {text:?}");
}

#[test]
#[should_panic(expected = "too few answers")]
fn a_call_that_always_fails_is_noticed_beside_one_that_succeeds() {
    require_answers(|| {
        let too_many = ClassCounts::new([(0, usize::MAX), (1, 1)]);
        answers([ClassCounts::new([(0, 1)]), too_many]);
    });
}
