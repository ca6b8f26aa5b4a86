//! Prints the answers of each stored value in the folder that the argument names, as loaded and as
//! saved again. `.ci/consumer` compares them across `serde_json`'s features.

#[allow(dead_code)]
mod outputs;

use outputs::{Stored, Visit};

struct Reload(String);

impl Visit for Reload {
    fn fixture<T: Stored>(&mut self, name: &'static str) {
        let text = std::fs::read_to_string(format!("{}/{name}.json", self.0)).unwrap();
        let loaded: T = serde_json::from_str(&text).expect(name);
        let again: T = serde_json::from_str(&serde_json::to_string(&loaded).unwrap()).expect(name);
        let sorted = T::deserialize(serde_json::to_value(&loaded).unwrap()).expect(name);
        for value in [loaded, again, sorted] {
            println!("{name}: {:?}", value.answers());
        }
    }
}

fn main() {
    outputs::each_fixture(&mut Reload(std::env::args().nth(1).unwrap()));
}
