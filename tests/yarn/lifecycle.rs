//! The harness itself.

use crate::resource_manager::*;

#[test]
fn it_schedules_reloads_and_keeps_its_queues_over_a_restart() {
    let file = capacity_scheduler(&format!(
        "{DOMINANT}
        root.queues=a
        root.a.capacity=100
        root.accessible-node-labels.gpu.capacity=100
        root.a.accessible-node-labels.gpu.capacity=100"
    ));
    let mut yarn = ResourceManager::lease();
    yarn.load("<allocations><queue name='f'/></allocations>", &[FAIR]).unwrap();
    assert!(yarn.queues().contains_key("root.f"));
    let refusal = yarn.load(&file.replace(">100<", ">50<"), &[FILE_STORE]).unwrap_err();
    assert!(refusal.contains("Illegal"), "{refusal}");

    yarn.load(&file, &[GPUS]).unwrap();
    yarn.add_node("gpu", Size(8, 8192, 4));
    assert_eq!(effective(&yarn.queues()["root.a"], "gpu").0, Size(8, 8192, 4));
    yarn.submit("train", "root.a", "gpu", 3, Size(1, 1024, 1)).unwrap();
    yarn.await_used("root.a", "gpu", Size(3, 3072, 3));
    yarn.finish("train");
    yarn.await_used("root.a", "gpu", Size::default());

    let entry = format!("<entry><key>{PREFIX}maximum-applications</key><value>5</value></entry>");
    yarn.mutate(&format!("<global-updates>{entry}</global-updates>")).unwrap();
    yarn.kill();
    yarn.restart();
    assert_eq!(yarn.configuration()["maximum-applications"], "5");
}
