//! The crate's version dispatch and stored numbers, tried on types whose formats have changed.

use serde::de::value::{Error, MapDeserializer};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use test_data::formats::Format;

use super::{Exact, Extended, versioned};

versioned! {
    #[versions(1..=2)]
    struct Saved<L: Ord, M> {
        label: L,
        /// Dropped in version 2.
        #[versions(1..=1)]
        cut: f64,
        #[versions(2..)]
        cuts: Vec<Exact>,
        model: M,
        note: Option<u8>,
        weight: Exact,
    }
}

/// Version 1 as an older release declared it.
#[derive(Serialize)]
struct First {
    version: u32,
    label: &'static str,
    cut: f64,
    model: Model,
    note: Option<u8>,
    weight: f64,
}

#[derive(Debug, PartialEq, Serialize, Deserialize)]
enum Model {
    Line { slope: f64 },
}

const MODEL: Model = Model::Line { slope: 0.5 };

type Loaded = Saved<String, Model>;

fn through_every_format(value: &impl Serialize) -> Vec<Result<Loaded, String>> {
    let loaded = Format::ALL.map(|format| format.carry(value));
    loaded.into_iter().flatten().collect()
}

#[test]
fn an_older_version_loads_with_its_own_fields() {
    for note in [None, Some(3)] {
        let first = First {
            version: 1,
            label: "fraud",
            cut: 0.25,
            model: MODEL,
            note,
            weight: 2.0,
        };
        for loaded in through_every_format(&first) {
            let loaded = loaded.unwrap();
            assert_eq!((loaded.version, loaded.cut), (1, Some(0.25)));
            assert!(loaded.cuts.is_none());
            assert_eq!((&*loaded.label, loaded.model), ("fraud", MODEL));
            assert_eq!((loaded.note, loaded.weight.0), (note, 2.0));
        }
    }
}

#[test]
fn the_newest_version_comes_back_to_the_last_bit() {
    let cuts = [
        4000000000000002.0,
        f64::from(250.01_f32),
        5e-324,
        -0.0,
        f64::MAX,
        f64::INFINITY,
    ];
    let misread = |cut: &f64| serde_json::from_str(&format!("{cut:?}")).ok() != Some(*cut);
    assert!(cuts[..2].iter().all(misread), "`float_roundtrip` is on");
    let second = Saved {
        version: 2,
        label: "fraud",
        cut: None,
        cuts: Some(cuts.map(Exact).to_vec()),
        model: &MODEL,
        note: None,
        weight: Exact(2.0),
    };
    for loaded in through_every_format(&second) {
        let loaded = loaded.unwrap();
        assert_eq!((loaded.version, loaded.cut, loaded.model), (2, None, MODEL));
        let bits = loaded.cuts.unwrap().into_iter().map(|cut| cut.0.to_bits());
        assert!(bits.eq(cuts.map(f64::to_bits)));
    }
    let incomplete = Saved {
        cuts: None,
        ..second
    };
    assert!(
        Format::Json
            .save(&incomplete)
            .unwrap_err()
            .contains("`cuts`")
    );
}

#[test]
fn an_unknown_version_is_from_a_newer_release() {
    #[derive(Serialize)]
    struct Third<M> {
        version: u32,
        added: [u8; 2],
        model: M,
    }
    fn third<M>(model: M) -> Third<M> {
        Third {
            version: 3,
            added: [1, 2],
            model,
        }
    }
    for loaded in through_every_format(&third(MODEL)) {
        let message = loaded.err().unwrap();
        // postcard drops messages.
        let is_named = message.contains("version 3, so it was saved by a newer release");
        assert!(
            is_named || message == postcard::Error::SerdeDeCustom.to_string(),
            "{message}"
        );
    }
    let message = Format::SortedJson
        .carry::<Loaded>(&third("Curve"))
        .remove(0)
        .err()
        .unwrap();
    assert!(
        message.contains("`Curve`") && message.contains("newer release"),
        "{message}"
    );
}

#[test]
fn a_value_must_have_the_fields_of_its_version() {
    let whole = json!({
        "version": 2, "label": "a", "cuts": [], "model": {"Line": {"slope": 1}}, "weight": 1
    });
    assert!(Loaded::deserialize(&whole).is_ok());
    for (field, value, reason) in [
        ("cut", json!(0.5), "unknown field `cut`"),
        ("version", json!(1), "unknown field `cuts`"),
        ("nose", json!(1), "unknown field `nose`"),
        ("version", json!(0), "no format version 0"),
        ("version", Value::Null, "missing field `version`"),
        ("cuts", Value::Null, "missing field `cuts`"),
        ("weight", Value::Null, "missing field `weight`"),
        ("weight", json!("NaN"), "other than NaN"),
        ("weight", json!("one"), "other than NaN"),
        ("weight", json!({"a": "1"}), "other than NaN"),
    ] {
        let mut saved = whole.clone();
        saved[field] = value;
        saved
            .as_object_mut()
            .unwrap()
            .retain(|_, value| !value.is_null());
        let message = Loaded::deserialize(saved).err().unwrap().to_string();
        assert!(message.contains(reason), "{message}");
    }
    for (saved, reason) in [
        (r#"{"label": "a", "label": "b"}"#, "duplicate field `label`"),
        (
            r#"{"version": 1, "version": 2}"#,
            "duplicate field `version`",
        ),
        (r#"[2, "a", []]"#, "invalid length 3"),
        ("[]", "missing field `version`"),
    ] {
        let message = Format::Json.load::<Loaded>(saved.as_bytes()).err().unwrap();
        assert!(message.contains(reason), "{message}");
    }
}

#[test]
fn numbered_fields_count_those_of_their_version() {
    let values = [
        json!(2),
        json!("a"),
        json!([0.5]),
        json!(7),
        json!(null),
        json!(1.5),
    ];
    let numbered = MapDeserializer::new((0_u64..).zip(values));
    let loaded = Saved::<String, u8>::deserialize(numbered).unwrap();
    assert_eq!((loaded.cuts.unwrap()[0].0, loaded.model), (0.5, 7));
}

#[test]
fn a_number_is_read_however_it_was_handed_over() {
    for saved in [json!(-3), json!(-3.0), json!("-3.0")] {
        assert_eq!(Exact::deserialize(&saved).unwrap().0, -3.0);
        assert_eq!(Extended::deserialize(&saved).unwrap().0, -3.0);
    }
    let entry = [("$serde_json::private::Number", "0.1")];
    let precise = MapDeserializer::<_, Error>::new(entry.into_iter());
    assert_eq!(Extended::deserialize(precise).unwrap().0, 0.1);
    let figures = [0.5, f64::INFINITY, f64::NEG_INFINITY].map(Extended);
    assert_eq!(json!(figures), json!([0.5, "inf", "-inf"]));
}
