//! The page of `plan -o html`, `diff -o html` and `ui`, in headless Chromium. Screenshots are left in `target/tmp`.
#![allow(
    clippy::unwrap_used,
    clippy::expect_used,
    clippy::panic,
    reason = "a helper fails its test by panicking"
)]

mod browser;
mod faults;
mod live;
#[path = "../support/mod.rs"]
mod support;

use browser::{Browser, DOWN, ENTER, ESCAPE, RIGHT, TAB};
use serde_json::json;
use support::{Lease, apportion, equal, eventually, queue, repository, sub_cluster};

const DIFF: [&str; 7] =
    ["diff", "--base", "examples/company", "-f", "-", "-f", "examples/company/cluster.yaml"];

fn open(arguments: &[&str], stdin: &str) -> Lease<Browser> {
    let outcome = apportion(&[arguments, &["-o", "html"]].concat(), stdin);
    assert!(outcome.code < 2, "{}", outcome.stderr);
    let browser = Browser::lease();
    browser.open(&outcome.stdout);
    browser
}

fn company_queues() -> String {
    let read = |name| std::fs::read_to_string(repository("examples/company").join(name)).unwrap();
    ["queues.yaml", "namespaces.yaml"].map(read).join("---\n")
}

fn chart(path: &str) -> String {
    format!("#chart [data-path='{path}']")
}

/// In each scheme and at each width: the colours follow, nothing sticks out, and nothing failed or was fetched.
fn check_looks(browser: &Browser, name: &str) {
    for (look, width, scheme) in [("dark", 1100, "dark"), ("phone", 375, "light"), ("light", 1100, "light")] {
        browser.emulate(width, scheme);
        let red = browser.evaluate(r"+getComputedStyle(document.body).backgroundColor.match(/\d+/)[0]");
        assert_eq!(red.as_u64().unwrap() < 128, scheme == "dark");
        let is_wide = "[...document.querySelectorAll('#chart .box')].every(box => box.offsetWidth >= 110 && box.getBoundingClientRect().right <= innerWidth)";
        eventually("the chart fits the window", || equal(browser.evaluate(is_wide), true));
        browser.screenshot(&format!("{name}-{look}"));
        assert_eq!(browser.evaluate("document.documentElement.scrollWidth <= innerWidth"), true, "{look}");
    }
    assert_eq!(
        browser.evaluate(
            "performance.getEntriesByType('resource').filter(it => !it.name.includes('?after=')).length"
        ),
        0
    );
    assert_eq!(browser.complaints(), json!([]));
}

#[test]
fn draws_the_figures_of_the_table_and_zooms_by_mouse_and_by_keyboard() {
    let browser = open(&["plan", "-f", "examples/company"], "");
    check_looks(&browser, "small");
    let height = |path| browser.evaluate(&format!("document.querySelector({:?}).offsetHeight", chart(path)));
    let share = height("root.analytics").as_f64().unwrap() / height("root").as_f64().unwrap();
    assert!((share - 0.36).abs() < 0.005, "{share}");

    browser.click(&chart("root.analytics"));
    browser.await_texts("#children tbody tr", &["etl 108 320", "adhoc 36 320"]);
    browser.back();
    browser.await_texts("#trail b", &["root"]);

    browser.click("#partition [value=gpu]");
    browser.await_texts("#figures dd", &["64", "64", "100%"]);
    browser.click("#resource [value=memory]");
    browser.await_texts(&format!("{} .line", chart("root.tenants.shop")), &["shop 85.33Gi"]);

    browser.press(&["/", TAB, RIGHT, DOWN, ENTER].concat());
    browser.await_texts("#trail b", &["tenants"]);
    browser.press(&[RIGHT, ENTER].concat());
    browser.await_texts("#trail b", &["shop"]);
    browser.press(ESCAPE);
    browser.await_texts("#trail b", &["tenants"]);

    browser.press("/ALI");
    browser.await_texts("#matches a", &["root.research.notebooks.alice"]);
    browser.press(ENTER);
    browser.await_texts("#figures dd", &["64Gi", "256Gi", "12.5%"]);
    assert_eq!(browser.texts("#matches a"), [""; 0]);
    assert_eq!(browser.complaints(), json!([]));
}

#[test]
fn shows_use_and_the_split_over_sub_clusters() {
    let load = "{queue: root.analytics.etl, used: {cpu: 130, memory: 400Gi}, pending: {cpu: 40}}, \
                {queue: root.tenants.shop.checkout, used: {cpu: 15, memory: 30Gi}}";
    let east = sub_cluster(
        "east",
        &format!("root: company, capacity: {{cpu: 250, memory: 1000Gi}}, load: [{load}]"),
    );
    let load = "{queue: root.research.training, used: {cpu: 70, memory: 200Gi}}, {queue: root.platform, used: {cpu: 25}}";
    let gpus = "partitions: {gpu: {capacity: {cpu: 64, memory: 512Gi, nvidia.com/gpu: 16}}}";
    let west = sub_cluster(
        "west",
        &format!("root: company, capacity: {{cpu: 150, memory: 600Gi}}, {gpus}, load: [{load}]"),
    );
    let browser = open(&["plan", "-f", "-"], &[company_queues(), east, west].concat());
    check_looks(&browser, "load");
    browser.await_texts("#slices tbody tr", &["east 250 250 145 40", "west 150 150 95 0"]);
    let bars = format!("[...document.querySelectorAll({:?})]", chart("root.analytics.etl") + " .use i");
    assert_eq!(
        browser.evaluate(&format!("{bars}.map(bar => Math.round(parseFloat(bar.style.width)))")),
        json!([83, 17])
    );
    let sentences = browser.texts("#activity li");
    assert!(sentences[0].starts_with("Work in root.analytics.etl waits for 40 cpu"), "{sentences:?}");
    assert_eq!(sentences[1], "root.analytics.etl borrows 22 cpu beyond its guarantee.");
    browser.click(&chart("root.analytics.etl"));
    browser.await_texts("#figures dd", &["108", "320", "130", "40", "170", "27%"]);
}

#[test]
fn ten_thousand_queues_make_few_elements_and_each_can_be_found() {
    let mut input =
        queue("root", "") + &sub_cluster("main", "root: root, capacity: {cpu: 50000, memory: 200Ti}");
    for division in 1..=6 {
        input += &queue(&format!("division-{division}"), &format!("parent: root, capacity: {division}w"));
        for team in 1..=8 {
            let names: Vec<String> = (0..105).map(|user| format!("user-{user}")).collect();
            let spec =
                format!("parent: division-{division}, capacity: {team}w, autoCreate: {{names: {names:?}}}");
            input += &queue(&format!("division-{division}.team-{team}"), &spec);
        }
    }
    let names: Vec<String> = (0..5000).map(|tenant| format!("tenant-{tenant}")).collect();
    input += &queue(
        "flat",
        &format!("parent: root, capacity: 4w, autoCreate: {{maxQueues: 9000, names: {names:?}}}"),
    );
    let browser = open(&["plan", "-f", "-"], &input);
    check_looks(&browser, "large");
    let elements = || browser.evaluate("document.querySelectorAll('*').length").as_u64().unwrap();
    assert!(elements() < 1000);

    browser.click(&chart("root.flat"));
    browser.await_texts("#chart .rest", &["5,000 small queues 8000"]);
    assert!(elements() < 1000);
    browser.click("#children .more");
    browser.await_texts("#children .more", &["Show more (4,800 queues left)"]);
    browser.press(&["/tenant-4999", ENTER].concat());
    browser.await_texts("#trail b, #figures dd", &["tenant-4999", "1.6", "50000", "<0.1%"]);
}

#[test]
fn errors_are_in_plain_sight_and_names_stay_text() {
    let hostile = "</script><img/src=x/onerror=alert(1)><!--";
    let input = [
        queue("root", ""),
        queue("batch", "parent: root, capacity: 70%, schedulingPolicy: Fair"),
        queue("batch.etl", "parent: batch, schedulingPolicy: DRF"),
        queue("batch.reports", "parent: batch, resources: {cpu: {capacity: 500}}"),
        queue("web", "parent: root, capacity: 60%, autoCreate: {onDemand: true}"),
        queue("stray", "parent: bacth"),
        sub_cluster(
            "main",
            &format!(
                "root: root, capacity: {{cpu: 100}}, load: [{{queue: 'root.web.{hostile}', used: {{cpu: 5}}}}]"
            ),
        ),
    ];
    let browser = open(&["plan", "-f", "-"], &input.concat());
    check_looks(&browser, "broken");
    assert_eq!(browser.texts("#findings h2"), ["4 errors and 1 warning"]);
    assert_eq!(browser.texts("#findings li b")[0], "Queue stray");
    assert_eq!(browser.texts("#chart .has-error b"), ["!root", "!batch"]);
    assert!(browser.texts("#chart b").contains(&hostile.to_owned()));
    assert_eq!(browser.evaluate("document.images.length"), 0);
    browser.click("#findings [data-name='batch.etl'] a");
    browser.await_texts("#trail b", &["etl"]);

    browser.open(&apportion(&["plan", "-f", "-", "-o", "html"], &input[5]).stdout);
    assert_eq!(browser.texts("#findings h2, #empty").len(), 2);
    browser.open(&apportion(&["plan", "-f", "-", "-o", "html"], &input[..3].concat()).stdout);
    browser.await_texts(&format!("{} .line", chart("root.batch")), &["!batch 70%"]);
    assert_eq!(browser.complaints(), json!([]));
}

#[test]
fn a_diff_colours_gains_and_losses() {
    let edited = company_queues().replace("capacity: 40%", "capacity: 50%");
    let browser = open(&DIFF, &edited);
    check_looks(&browser, "diff");
    assert_eq!(browser.texts("#chart .gain b"), ["analytics edited", "etl", "adhoc"]);
    assert_eq!(browser.texts(&format!("{}.loss small", chart("root.research"))), ["−24 (−16.7%) · max 400"]);
    let colour = |path| {
        browser.evaluate(&format!("getComputedStyle(document.querySelector({:?})).background", chart(path)))
    };
    let [gain, loss, same] = ["root.analytics", "root.research", "root.platform"].map(colour);
    assert!(gain != loss && loss != same && same != gain);
    assert!(
        browser
            .texts("#details tbody tr")
            .contains(&"root.research 144 120 -24 -16.7% not edited".to_owned())
    );

    let edited = company_queues().replace("{capacity: 8}", "{capacity: 6}");
    browser.open(&apportion(&[&DIFF[..], &["-o", "html"]].concat(), &edited).ok());
    assert_eq!(browser.evaluate("[partition.value, resource.value]"), json!(["gpu", "nvidia.com/gpu"]));
    assert_eq!(browser.texts("#chart .loss b"), ["training edited"]);

    let with_another_tree = ["--base", "examples/federation", "-f", "examples/federation", "-o", "html"];
    let edited =
        company_queues() + &queue("other", "") + &sub_cluster("spare", "root: other, capacity: {cpu: 1}");
    browser.open(&apportion(&[&DIFF[..], &with_another_tree].concat(), &edited).ok());
    assert_eq!(browser.evaluate("tree.value"), json!("other"));
}
