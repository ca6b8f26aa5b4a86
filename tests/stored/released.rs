//! Today's answers beside those that the release recorded in `stored/v1-outputs.json`.

use std::collections::BTreeSet;

use serde_json::Value;

use super::outputs::{Stored, Visit, each_fit, each_fixture};
use crate::common::{Format, fixture, fixture_path};

/// The fixture and question of each answer that was wrong in the release. The changelog has them.
const CORRECTED: &[(&str, &str)] = &[
    // It moved from the reference's share on evidence that did not exclude it.
    ("monitor", "prevalence"),
    // Wilson's interval covered too seldom without a continuity correction.
    ("binary_counts", "interval"),
    ("confusion_matrix", "interval"),
    ("reliability", "intervals"),
];

fn recorded() -> Value {
    fixture("stored/v1-outputs.json")
}

/// The bytes that the release saved in each format, but for TOML's where it could not.
pub(super) fn released_bytes(name: &str) -> Vec<(Format, Vec<u8>)> {
    let saved = recorded()[name]["saved"].take();
    let bytes = |format: Format| {
        let hex = saved[format!("{format:?}")].as_str();
        assert!(
            hex.is_some() || format == Format::Toml,
            "{name} lacks {format:?}"
        );
        let byte = |at| u8::from_str_radix(&hex.unwrap()[at..at + 2], 16).unwrap();
        Some((format, (0..hex?.len()).step_by(2).map(byte).collect()))
    };
    Format::ALL.into_iter().filter_map(bytes).collect()
}

/// Whether two answers are the same but for the last digits of their numbers, which depend on the
/// platform's logarithm and on the parser of JSON. Decisions and zeros must be equal.
fn agree(found: &str, expected: &str) -> bool {
    let words = |text| str::split_inclusive(text, [',', ' ', '[', ']', '(', ')', '"']);
    let number = |word: &str| word.trim_end_matches([',', ']', ')']).parse::<f64>();
    let is_same = |(a, b): (&str, &str)| match (number(a), number(b)) {
        (Ok(x), Ok(y)) if y.is_finite() => (x - y).abs() <= 1e-12 * y.abs(),
        _ => a == b,
    };
    words(found).count() == words(expected).count()
        && words(found).zip(words(expected)).all(is_same)
}

#[derive(Default)]
struct Compare {
    faults: Vec<String>,
}

impl Compare {
    fn check<T: Stored>(
        &mut self,
        name: &str,
        how: &str,
        loaded: Result<T, String>,
        truth: &Value,
    ) {
        let answers = match loaded {
            Ok(value) => value.answers(),
            Err(error) => return self.faults.push(format!("{name}, {how}: {error}")),
        };
        let stale = "the questions have changed: run `tests/fixtures/scripts/stored`";
        assert_eq!(answers.len(), truth.as_object().unwrap().len(), "{stale}");
        for (question, found) in answers {
            let expected = truth[question].as_str().expect(stale);
            let is_corrected = CORRECTED.contains(&(name, question));
            if agree(&found, expected) == is_corrected {
                let fault = if is_corrected {
                    "is listed as corrected"
                } else {
                    "has changed"
                };
                let both = format!("\n  today   {found}\n  release {expected}");
                self.faults
                    .push(format!("{name}, {how}: `{question}` {fault}{both}"));
            }
        }
    }
}

impl Visit for Compare {
    fn fixture<T: Stored>(&mut self, name: &'static str) {
        let (truth, before) = (recorded()[name]["answers"].take(), self.faults.len());
        let saved = released_bytes(name);
        let file = std::fs::read(fixture_path(&format!("stored/v1/{name}.json")));
        let file = file.unwrap_or_else(|_| saved[0].1.clone());
        self.check(name, "the fixture", Format::Json.load::<T>(&file), &truth);
        // One fault would otherwise be reported for every format.
        if self.faults.len() > before {
            return;
        }
        let value: T = Format::Json.load(&file).unwrap();
        for (format, bytes) in saved {
            let how = format!("the release's {format:?}");
            self.check(name, &how, format.load::<T>(&bytes), &truth);
            // serde's buffer cannot read a unit struct, such as this one's preparation, from CBOR.
            let is_bare = name == "fitted" && format == Format::Cbor;
            for loaded in format
                .carry::<T>(&value)
                .into_iter()
                .take(if is_bare { 1 } else { 2 })
            {
                self.check(name, &format!("saved again as {format:?}"), loaded, &truth);
            }
        }
    }
}

#[test]
fn what_the_release_saved_gives_the_same_answers() {
    let mut compare = Compare::default();
    each_fixture(&mut compare);
    each_fit(&mut compare);
    assert!(compare.faults.is_empty(), "{}", compare.faults.join("\n"));
}

#[test]
fn answers_agree_only_if_they_differ_by_rounding() {
    assert!(agree("([0.30000000000000004], true)", "([0.3], true)"));
    for other in [
        "([0.3], false)",
        "([0.3000000001], true)",
        "([0.3, 0.3], true)",
        "error",
    ] {
        assert!(!agree(other, "([0.3], true)"), "{other}");
    }
    assert!(!agree("[1e-300]", "[0.0]") && !agree("[1.0]", "[inf]"));
}

#[test]
fn every_fixture_is_checked() {
    struct Files(BTreeSet<String>);
    impl Visit for Files {
        fn fixture<T: Stored>(&mut self, name: &'static str) {
            self.0.insert(format!("{name}.json"));
        }
    }
    let mut checked = Files(BTreeSet::new());
    each_fixture(&mut checked);
    let files = std::fs::read_dir(fixture_path("stored/v1")).unwrap();
    let files = files.map(|file| file.unwrap().file_name().into_string().unwrap());
    assert_eq!(checked.0, files.collect());
    each_fit(&mut checked);
    assert_eq!(checked.0.len(), recorded().as_object().unwrap().len());
}

/// Also with its keys sorted and a field that this release does not know.
#[test]
fn every_type_says_that_an_unknown_version_is_from_a_newer_release() {
    struct Newer(Vec<String>);
    impl Visit for Newer {
        fn fixture<T: Stored>(&mut self, name: &'static str) {
            let mut saved = fixture(&format!("stored/v1/{name}.json"));
            (saved["version"], saved["added"]) = (99.into(), true.into());
            let message = T::deserialize(saved).err().unwrap().to_string();
            if !message.contains("version 99, so it was saved by a newer release") {
                self.0.push(format!("{name}: {message}"));
            }
        }
    }
    let mut faults = Newer(Vec::new());
    each_fixture(&mut faults);
    assert!(faults.0.is_empty(), "{}", faults.0.join("\n"));
}
