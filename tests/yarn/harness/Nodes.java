import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import org.apache.hadoop.yarn.api.records.NodeId;
import org.apache.hadoop.yarn.api.records.NodeLabel;
import org.apache.hadoop.yarn.api.records.Resource;
import org.apache.hadoop.yarn.api.records.ResourceUtilization;
import org.apache.hadoop.yarn.server.api.protocolrecords.NodeHeartbeatRequest;
import org.apache.hadoop.yarn.server.api.protocolrecords.RegisterNodeManagerRequest;
import org.apache.hadoop.yarn.server.api.protocolrecords.RegisterNodeManagerResponse;
import org.apache.hadoop.yarn.server.api.records.NodeHealthStatus;
import org.apache.hadoop.yarn.server.api.records.NodeStatus;
import org.apache.hadoop.yarn.server.resourcemanager.ResourceManager;
import org.apache.hadoop.yarn.server.resourcemanager.nodelabels.RMNodeLabelsManager;
import org.apache.hadoop.yarn.util.Records;

/** NodeManagers that register and send heartbeats, in this process. Nothing listens at their addresses. */
final class Nodes {
  private final ResourceManager manager;
  private final List<NodeHeartbeatRequest> heartbeats = new ArrayList<>();
  private final ScheduledExecutorService clock = Executors.newSingleThreadScheduledExecutor();
  private boolean isBeating = true;

  Nodes(ResourceManager manager) {
    this.manager = manager;
    clock.scheduleWithFixedDelay(this::beat, 0, 100, TimeUnit.MILLISECONDS);
  }

  /** Returns once the scheduler counts the node. */
  synchronized void add(String label, Resource size) throws Exception {
    NodeId id = NodeId.newInstance("127.0.0.1", heartbeats.size() + 1);
    if (!label.isEmpty()) {
      RMNodeLabelsManager labels = manager.getRMContext().getNodeLabelManager();
      labels.addToCluserNodeLabels(List.of(NodeLabel.newInstance(label)));
      labels.replaceLabelsOnNode(Map.of(id, Set.of(label)));
    }
    RegisterNodeManagerRequest request = RegisterNodeManagerRequest.newInstance(id, 0, size, "3", List.of(), List.of());
    request.setNodeStatus(status(id));
    RegisterNodeManagerResponse response = manager.getResourceTrackerService().registerNodeManager(request);
    heartbeats.add(NodeHeartbeatRequest.newInstance(
        status(id), response.getContainerTokenMasterKey(), response.getNMTokenMasterKey(), null));
    Applications.await("the node joins", () -> manager.getResourceScheduler().getNodeReport(id) != null);
  }

  synchronized void setBeating(boolean isBeating) {
    this.isBeating = isBeating;
  }

  synchronized void clear() {
    heartbeats.clear();
  }

  void close() {
    clear();
    clock.shutdown();
  }

  private synchronized void beat() {
    if (!isBeating) {
      return;
    }
    for (NodeHeartbeatRequest request : heartbeats) {
      try {
        int next = manager.getResourceTrackerService().nodeHeartbeat(request).getResponseId();
        request.getNodeStatus().setResponseId(next);
      } catch (Exception failure) {
        failure.printStackTrace();
      }
    }
  }

  private static NodeStatus status(NodeId id) {
    NodeStatus status = Records.newRecord(NodeStatus.class);
    status.setNodeId(id);
    status.setNodeHealthStatus(NodeHealthStatus.newInstance(true, "", 0));
    status.setNodeUtilization(ResourceUtilization.newInstance(0, 0, 0));
    status.setContainersUtilization(ResourceUtilization.newInstance(0, 0, 0));
    return status;
  }
}
