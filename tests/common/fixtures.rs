//! The files under `tests/fixtures`.

use std::fmt::Debug;
use std::path::PathBuf;

use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

use super::Format;

/// The folders of stored values, newest first. Only the first may change.
const FOLDERS: [&str; 3] = ["v3", "v2", "v1"];

pub fn fixture_path(name: &str) -> PathBuf {
    let package = PathBuf::from(env!("CARGO_MANIFEST_DIR"));
    package.join("tests/fixtures").join(name)
}

/// A JSON file under `tests/fixtures`, with every number read to the last bit.
pub fn fixture(name: &str) -> Value {
    exact_json(&std::fs::read_to_string(fixture_path(name)).unwrap())
}

/// `serde_json` may read a float one bit off, so each passes through it as a marked string.
pub fn exact_json(json: &str) -> Value {
    fn restore(value: &mut Value) {
        match value {
            Value::Array(items) => items.iter_mut().for_each(restore),
            Value::Object(fields) => fields.values_mut().for_each(restore),
            Value::String(text) if text.starts_with('\0') => {
                *value = text[1..].parse::<f64>().unwrap().into();
            }
            _ => {}
        }
    }
    let (bytes, mut marked, mut start) = (json.as_bytes(), Vec::new(), 0);
    while start < bytes.len() {
        let mut end = start + 1;
        let is_number = matches!(bytes[start], b'-' | b'0'..=b'9');
        if bytes[start] == b'"' {
            while bytes[end] != b'"' {
                end += if bytes[end] == b'\\' { 2 } else { 1 };
            }
            end += 1;
        }
        while is_number
            && matches!(
                bytes.get(end),
                Some(b'0'..=b'9' | b'.' | b'e' | b'E' | b'+' | b'-')
            )
        {
            end += 1;
        }
        let token = &bytes[start..end];
        if is_number && json[start..end].contains(['.', 'e', 'E']) {
            marked.extend([br#""\u0000"#, token, b"\""].concat());
        } else {
            marked.extend_from_slice(token);
        }
        start = end;
    }
    let mut value = serde_json::from_slice(&marked).unwrap();
    restore(&mut value);
    value
}

/// The fixtures named `name` in some of the [`FOLDERS`].
fn stored_fixtures(name: &str, folders: &[&str]) -> Vec<Value> {
    let files = (folders.iter()).map(|folder| format!("stored/{folder}/{name}.json"));
    let files = files.filter(|file| fixture_path(file).exists());
    files.map(|file| fixture(&file)).collect()
}

/// The stored value `name` in today's format: from the newest folder that has it.
pub fn newest_fixture(name: &str) -> Value {
    let newest = stored_fixtures(name, &FOLDERS).into_iter().next();
    newest.unwrap_or_else(|| panic!("no fixture is named {name}"))
}

/// Checks that `value` is saved exactly as the newest fixture `name`, that the fixture loads as
/// `value`, that older ones load too, and that every format carries it.
///
/// With `COUNTERWEIGHT_PIN` set, a value that differs from its fixture is written to `stored/v3`.
#[track_caller]
pub fn assert_stored<T>(name: &str, value: &T)
where
    T: Serialize + DeserializeOwned + PartialEq + Debug,
{
    let saved = serde_json::to_value(value).unwrap();
    let text = serde_json::to_string(value).unwrap();
    if std::env::var_os("COUNTERWEIGHT_PIN").is_some()
        && stored_fixtures(name, &FOLDERS[1..]).first() != Some(&saved)
    {
        let file = fixture_path(&format!("stored/{}/{name}.json", FOLDERS[0]));
        std::fs::create_dir_all(file.parent().unwrap()).unwrap();
        std::fs::write(file, format!("{text}\n")).unwrap();
    }
    let hint = "a changed format needs a new version, and a fixture: set COUNTERWEIGHT_PIN=1";
    assert_eq!(saved, newest_fixture(name), "{hint}");
    assert_eq!(&T::deserialize(&saved).unwrap(), value);
    for older in stored_fixtures(name, &FOLDERS[1..]) {
        T::deserialize(older).unwrap();
    }

    let is_misread = serde_json::from_str::<Value>(&text).unwrap() != saved;
    for format in Format::ALL {
        // A test's preparation is a unit struct. TOML has none, nor has CBOR in a tagged enum.
        if matches!(format, Format::Toml | Format::Cbor) && text.contains("[null") {
            continue;
        }
        let may_differ = is_misread && matches!(format, Format::Json | Format::SortedJson);
        for loaded in format.carry::<T>(value) {
            let loaded = loaded.unwrap_or_else(|error| panic!("{name} as {format:?}: {error}"));
            assert!(may_differ || &loaded == value, "{format:?}: {loaded:?}");
        }
    }
}

/// The message with which loading refuses the newest fixture `name` once `field` is replaced.
pub fn refusal<T: DeserializeOwned + Debug>(name: &str, field: &str, replacement: Value) -> String {
    let mut saved = newest_fixture(name);
    saved[field] = replacement;
    serde_json::from_value::<T>(saved).unwrap_err().to_string()
}
