//! A damaged file gives an error or a value that can be used: no panic, abort or hang.

use std::panic::{AssertUnwindSafe, catch_unwind};

use counterweight::metrics::{BinaryCounts, ConfusionMatrix};
use counterweight::pipeline::Policy;
use rand::RngExt;
use serde_json::{Value, json};

use super::outputs::{Answers, Stored, Visit, each_fixture};
use super::released::released_bytes;
use crate::common::{self, Format};

/// The length 2⁶³ − 1 in postcard and in CBOR, and 2³² − 1 in MessagePack.
fn huge_length(format: Format) -> &'static [u8] {
    match format {
        Format::Postcard => b"\xff\xff\xff\xff\xff\xff\xff\xff\x7f",
        Format::Cbor => b"\x9b\x7f\xff\xff\xff\xff\xff\xff\xff",
        _ => b"\xdd\xff\xff\xff\xff",
    }
}

/// At each byte in turn: the end of the file, a huge length, the loss of the byte, and other bytes.
fn damaged_bytes(format: Format, bytes: &[u8]) -> Vec<Vec<u8>> {
    let (mut all, mut rng) = (Vec::new(), common::rng(1));
    for (at, &byte) in bytes.iter().enumerate() {
        let with = |new: &[u8]| [&bytes[..at], new, &bytes[at + 1..]].concat();
        all.extend([bytes[..at].to_vec(), with(huge_length(format)), with(&[])]);
        let flipped = byte ^ (1 << rng.random_range(0..8));
        all.extend([0, 0x7f, flipped, rng.random()].map(|other| with(&[other])));
    }
    all
}

/// Each number in turn at an extreme, and each list empty, shorter and longer.
fn damaged_values(value: &Value) -> Vec<Value> {
    let floats = [0.0, -1.0, 5e-324, 1.0, 1e300, f64::MAX, f64::MIN];
    match value {
        Value::Number(number) if number.is_f64() => floats.map(Value::from).into(),
        Value::Number(_) => [0, 1, 2, 1 << 31, 1 << 53, u64::MAX]
            .map(Value::from)
            .into(),
        Value::String(text) if text.parse::<f64>().is_ok() => {
            let all = floats
                .into_iter()
                .chain([f64::INFINITY, f64::NEG_INFINITY, f64::NAN]);
            all.map(|number| json!(format!("{number:?}"))).collect()
        }
        Value::Bool(flag) => vec![json!(!flag)],
        Value::Array(items) if !items.is_empty() => {
            let longer = [items, &items[..1]].concat();
            let mut all = vec![json!([]), json!(items[1..]), json!(longer)];
            all.extend((0..items.len()).flat_map(|at| damaged_at(value, at)));
            all
        }
        Value::Object(fields) => fields
            .keys()
            .flat_map(|key| damaged_at(value, key))
            .collect(),
        _ => Vec::new(),
    }
}

fn damaged_at(whole: &Value, at: impl serde_json::value::Index + Copy) -> Vec<Value> {
    let with = |part| {
        let mut whole = whole.clone();
        whole[at] = part;
        whole
    };
    damaged_values(&whole[at]).into_iter().map(with).collect()
}

impl Stored for ConfusionMatrix<i32> {
    fn answers(&self) -> Answers {
        let classes = self.per_class().flat_map(|(_, counts)| counts.answers());
        let accuracy = format!("{:?}", self.accuracy_interval(0.95).ok());
        classes.chain([("accuracy", accuracy)]).collect()
    }
}

struct Damage {
    format: Format,
    loaded: usize,
    refused: usize,
    faults: Vec<String>,
}

impl Damage {
    /// Whether `bytes` load, or else what is wrong with the value.
    fn try_out<T: Stored>(&self, bytes: &[u8]) -> Result<bool, String> {
        let Ok(value) = self.format.load::<T>(bytes) else {
            return Ok(false);
        };
        let answers = value.answers();
        if let Some(answer) = answers.iter().find(|(_, answer)| answer.contains("NaN")) {
            return Err(format!("it answers {answer:?}"));
        }
        let again = Format::Postcard.carry::<T>(&value).remove(0);
        again
            .map(|_| true)
            .map_err(|_| "it does not load once saved again".into())
    }
}

impl Visit for Damage {
    fn fixture<T: Stored>(&mut self, name: &'static str) {
        let format = self.format;
        let newest: T = serde_json::from_value(common::newest_fixture(name)).unwrap();
        let mut files = vec![format.save(&newest).unwrap()];
        if common::fixture_path(&format!("stored/v1/{name}.json")).exists() {
            let mut saved = released_bytes(name).into_iter();
            let released = saved.find(|saved| saved.0 == format).unwrap().1;
            let value: T = format.load(&released).unwrap();
            files.extend([format.save(&value).unwrap(), released]);
        }
        files.dedup();
        let damage = |file: &Vec<u8>| match format {
            Format::Json => {
                let values = damaged_values(&format.load(file).unwrap());
                values
                    .iter()
                    .map(|value| format.save(value).unwrap())
                    .collect()
            }
            _ => damaged_bytes(format, file),
        };
        for bytes in files.iter().flat_map(damage) {
            let outcome = catch_unwind(AssertUnwindSafe(|| self.try_out::<T>(&bytes)));
            match outcome.unwrap_or_else(|_| Err("it panics".into())) {
                Ok(true) => self.loaded += 1,
                Ok(false) => self.refused += 1,
                Err(fault) => {
                    let file = bytes.escape_ascii();
                    return self.faults.push(format!("{name}: {fault}, from {file}"));
                }
            }
        }
    }
}

fn survives(format: Format) {
    let mut damage = Damage {
        format,
        loaded: 0,
        refused: 0,
        faults: Vec::new(),
    };
    each_fixture(&mut damage);
    // Forms that the release did not have.
    damage.fixture::<Policy<String>>("policy_blend");
    damage.fixture::<BinaryCounts>("restated_counts");
    damage.fixture::<ConfusionMatrix<i32>>("restated_matrix");
    assert!(damage.faults.is_empty(), "{}", damage.faults.join("\n"));
    println!(
        "{} files loaded and {} were refused",
        damage.loaded, damage.refused
    );
    assert!(damage.loaded > 500 && damage.refused > 500);
}

#[test]
fn damaged_postcard_is_refused_or_usable() {
    survives(Format::Postcard);
}

#[test]
fn damaged_message_pack_is_refused_or_usable() {
    survives(Format::MessagePack);
}

#[test]
fn damaged_cbor_is_refused_or_usable() {
    survives(Format::Cbor);
}

#[test]
fn extreme_values_in_json_are_refused_or_usable() {
    survives(Format::Json);
}
