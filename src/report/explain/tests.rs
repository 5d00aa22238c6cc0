use serde_json::{Value, json};

use super::{Explanation, Rule};
use crate::engine::Plan;
use crate::engine::tests::random::{self, Shape};
use crate::manifest::Manifests;
use crate::report::document::Block;
use crate::report::scope::Scope;
use crate::report::{list, tree};
use crate::units::MAX_AMOUNT;

/// What `plan -o json` prints.
fn items(plan: &Plan) -> Vec<Value> {
    let mut out = Vec::new();
    list::json(Scope::whole(plan), &mut out).unwrap();
    serde_json::from_value(serde_json::from_slice::<Value>(&out).unwrap()["items"].take()).unwrap()
}

/// The guarantee that the tables of `plan` print. A queue that is kept out of a partition has no row there.
fn cell<'a>(blocks: &'a [Block], partition: &str, path: &str, resource: &str) -> &'a str {
    let heading = format!("Guarantees in partition {partition} ");
    let position =
        blocks.iter().position(|block| matches!(block, Block::Heading(text) if text.starts_with(&heading)));
    let Block::Table(table) = &blocks[position.unwrap() + 1] else { panic!("no table follows {heading}") };
    let column = table
        .columns
        .iter()
        .position(|column| column.group == "Guaranteed" && resource.ends_with(&column.title));
    table.rows.iter().find(|row| row[0].text == path).map_or("0", |row| &row[column.unwrap()].text)
}

#[test]
fn each_explanation_ends_in_exactly_the_figure_that_plan_prints() {
    let (manifests, mut rules) = (Manifests::default(), Vec::new());
    for seed in 0..40 {
        let largest = [7, 5000, 3_000_000, MAX_AMOUNT][seed as usize % 4];
        let plan = random::cluster(seed, Shape { largest, ..Shape::ORDINARY }).plan();
        let (items, tables) = (items(&plan), tree::with_paths(Scope::whole(&plan)).collect::<Vec<_>>());
        for (tree, id) in plan.nodes().filter(|(tree, _)| tree.has_capacity()) {
            let explanation = Explanation::new(tree, id, &manifests);
            let item = items.iter().find(|item| item["metadata"]["name"] == explanation.queue).unwrap();
            for partition in &explanation.partitions {
                for account in &partition.resources {
                    let (resource, last) = (account.name.unwrap(), account.levels.last().unwrap());
                    let place = format!("seed {seed}, {}, {resource}: {}", last.path, last.arithmetic);
                    let status = &item["status"]["partitions"][partition.name];
                    let exact =
                        ["guaranteed", "max"].map(|field| status[field][resource].as_str().unwrap_or("0"));
                    assert_eq!(json!([account.guaranteed, account.max]), json!(exact), "{place}");

                    let printed = cell(&tables, partition.name, last.path, resource);
                    let words = last.arithmetic.split(" Its max is ").next().unwrap();
                    assert!(words.ends_with(&format!(" {printed}.")), "{printed}; {place}");
                    rules.push(account.rule);
                }
            }
        }
    }
    for rule in
        [Rule::Amount, Rule::Floor, Rule::Max, Rule::ScaledDown, Rule::Rounding, Rule::NoRoomForTemplate]
    {
        assert!(rules.contains(&rule), "no random tree reaches {rule:?}");
    }
}
