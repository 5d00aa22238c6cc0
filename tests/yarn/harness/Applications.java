import java.security.PrivilegedExceptionAction;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.concurrent.TimeoutException;
import org.apache.hadoop.security.UserGroupInformation;
import org.apache.hadoop.yarn.api.protocolrecords.AllocateRequest;
import org.apache.hadoop.yarn.api.protocolrecords.GetNewApplicationRequest;
import org.apache.hadoop.yarn.api.protocolrecords.KillApplicationRequest;
import org.apache.hadoop.yarn.api.protocolrecords.RegisterApplicationMasterRequest;
import org.apache.hadoop.yarn.api.protocolrecords.SubmitApplicationRequest;
import org.apache.hadoop.yarn.api.records.ApplicationId;
import org.apache.hadoop.yarn.api.records.ApplicationSubmissionContext;
import org.apache.hadoop.yarn.api.records.ContainerLaunchContext;
import org.apache.hadoop.yarn.api.records.Priority;
import org.apache.hadoop.yarn.api.records.Resource;
import org.apache.hadoop.yarn.api.records.ResourceRequest;
import org.apache.hadoop.yarn.server.resourcemanager.ResourceManager;
import org.apache.hadoop.yarn.server.resourcemanager.rmapp.RMApp;
import org.apache.hadoop.yarn.server.resourcemanager.rmapp.RMAppState;
import org.apache.hadoop.yarn.server.resourcemanager.rmapp.attempt.RMAppAttempt;
import org.apache.hadoop.yarn.server.resourcemanager.rmapp.attempt.RMAppAttemptState;
import org.apache.hadoop.yarn.util.Records;

/** Applications with unmanaged masters, which ask for containers once and never launch them. */
final class Applications {
  private final ResourceManager manager;
  private final Map<String, RMApp> byName = new HashMap<>();

  Applications(ResourceManager manager) {
    this.manager = manager;
  }

  void submit(String name, String queue, String user, String label, int count, Resource size) throws Exception {
    ApplicationId id =
        manager.getClientRMService().getNewApplication(GetNewApplicationRequest.newInstance()).getApplicationId();
    ApplicationSubmissionContext context = Records.newRecord(ApplicationSubmissionContext.class);
    context.setApplicationId(id);
    context.setApplicationName(name);
    context.setQueue(queue);
    context.setUnmanagedAM(true);
    context.setAMContainerSpec(Records.newRecord(ContainerLaunchContext.class));
    as(UserGroupInformation.createRemoteUser(user),
        () -> manager.getClientRMService().submitApplication(SubmitApplicationRequest.newInstance(context)));

    RMApp application = manager.getRMContext().getRMApps().get(id);
    await("the application starts", () -> {
      if (application.getState() == RMAppState.FAILED) {
        throw new IllegalStateException(application.getDiagnostics().toString());
      }
      RMAppAttempt attempt = application.getCurrentAppAttempt();
      return attempt != null && attempt.getAppAttemptState() == RMAppAttemptState.LAUNCHED;
    });
    byName.put(name, application);

    RMAppAttempt attempt = application.getCurrentAppAttempt();
    UserGroupInformation master = UserGroupInformation.createRemoteUser(attempt.getAppAttemptId().toString());
    master.addTokenIdentifier(attempt.getAMRMToken().decodeIdentifier());
    as(master, () -> manager.getApplicationMasterService()
        .registerApplicationMaster(RegisterApplicationMasterRequest.newInstance("127.0.0.1", 0, "")));
    ResourceRequest ask = ResourceRequest.newInstance(Priority.newInstance(1), ResourceRequest.ANY, size, count, true, label);
    as(master, () -> manager.getApplicationMasterService()
        .allocate(AllocateRequest.newInstance(0, 0, List.of(ask), List.of(), null)));
  }

  void finish(String name) throws Exception {
    RMApp application = byName.remove(name);
    KillApplicationRequest request = KillApplicationRequest.newInstance(application.getApplicationId());
    as(UserGroupInformation.createRemoteUser(application.getUser()),
        () -> manager.getClientRMService().forceKillApplication(request));
    await("the application ends", () -> application.getState() == RMAppState.KILLED);
  }

  private static void as(UserGroupInformation user, PrivilegedExceptionAction<?> action) throws Exception {
    user.doAs(action);
  }

  static void await(String what, Callable<Boolean> isDone) throws Exception {
    for (int tries = 0; !isDone.call(); tries++) {
      if (tries == 6000) {
        throw new TimeoutException("gave up waiting until " + what);
      }
      Thread.sleep(10);
    }
  }
}
