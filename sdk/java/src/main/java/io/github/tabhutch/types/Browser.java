// Code generated from api/openapi.json by `make generate`. DO NOT EDIT.

package io.github.tabhutch.types;

import com.google.gson.annotations.SerializedName;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Objects;

/**
 * The API's Browser. An optional field that is absent is null.
 *
 * @param memoryBytes What its browser has, as last measured. A context's is an even share.
 * @param branchOf The id of the session that it is a branch of.
 * @param cdpUrl For clients that discover. Like each address, it is a credential for this session
 * alone.
 * @param checkpoint The checkpoint that it starts from. Fields that are left out are then those of
 * its session.
 * @param fidelity What going to disk, a checkpoint and a branch keep: storage and tabs, so that
 * pages reload, or everything. An answer says disk while the session has, or will have, come back
 * with less than was asked.
 * @param idleSleepSeconds Pauses it under a client that has been silent for so long. 0, the
 * default, is off.
 * @param isolation A browser of its own, or a context of one that its project's sessions share.
 * @param labels For finding it in a list.
 * @param liveUrl A page on which a person can take over. It holds the session awake.
 * @param name If a session has this name, that one is woken and returned.
 * @param node In a fleet, the node that has it now.
 * @param notes What was left out in saving or restoring it.
 * @param profile The profile that it starts from, and saves to. It is made if it is new.
 * @param profileReadOnly Takes a private copy of the profile, which is never saved to it.
 * @param record Keeps a video of it in its folder, as recordings/session.webm. The server needs
 * ffmpeg.
 * @param restored What its browser came back from, or will if it is asleep. A session with its
 * first browser has none.
 * @param saveAfterSeconds From being paused until it goes to disk. The default is 300 at memory
 * fidelity. At disk fidelity, only memory pressure and a shutdown put it there unless this is
 * given.
 * @param saveError Why its latest save failed.
 * @param savedAt When what it has on disk last changed.
 * @param size 1 CPU and 2 GiB, 2 and 2, 4 and 4, or 4 and 8. The default is no cap.
 * @param sleepAfterSeconds From the last client leaving until it is paused. The default is 10.
 * @param stuckTabs Target ids of tabs that do not answer, and are hidden from new connections until
 * they do.
 * @param ttlSeconds Ends it so long after it was made. 0, the default, is off.
 * @param viewUrl A page that can only watch. It never wakes the session.
 * @param wsUrl For any CDP client.
 */
public record Browser(
    @SerializedName("id") String id,
    @SerializedName("project") String project,
    @SerializedName("state") State state,
    @SerializedName("sandbox") String sandbox,
    @SerializedName("clients") long clients,
    @SerializedName("memory_bytes") long memoryBytes,
    @SerializedName("usage") Usage usage,
    @SerializedName("created_at") Instant createdAt,
    @SerializedName("branch_of") String branchOf,
    @SerializedName("cdp_url") String cdpUrl,
    @SerializedName("checkpoint") String checkpoint,
    @SerializedName("end_reason") String endReason,
    @SerializedName("ended_at") Instant endedAt,
    @SerializedName("expires_at") Instant expiresAt,
    @SerializedName("fidelity") Fidelity fidelity,
    @SerializedName("files_url") String filesUrl,
    @SerializedName("idle_sleep_seconds") Double idleSleepSeconds,
    @SerializedName("isolation") Isolation isolation,
    @SerializedName("kind") Kind kind,
    @SerializedName("labels") Map<String, String> labels,
    @SerializedName("live_url") String liveUrl,
    @SerializedName("locale") String locale,
    @SerializedName("name") String name,
    @SerializedName("network") Network network,
    @SerializedName("node") String node,
    @SerializedName("notes") List<String> notes,
    @SerializedName("profile") String profile,
    @SerializedName("profile_read_only") Boolean profileReadOnly,
    @SerializedName("record") Boolean record,
    @SerializedName("restored") Restored restored,
    @SerializedName("save_after_seconds") Double saveAfterSeconds,
    @SerializedName("save_error") String saveError,
    @SerializedName("saved_at") Instant savedAt,
    @SerializedName("size") Size size,
    @SerializedName("sleep_after_seconds") Double sleepAfterSeconds,
    @SerializedName("stuck_tabs") List<String> stuckTabs,
    @SerializedName("timezone") String timezone,
    @SerializedName("ttl_seconds") Double ttlSeconds,
    @SerializedName("user_agent") String userAgent,
    @SerializedName("view_url") String viewUrl,
    @SerializedName("viewport") Viewport viewport,
    @SerializedName("ws_url") String wsUrl) {

  public Browser {
    Objects.requireNonNull(id, "id is missing");
    Objects.requireNonNull(project, "project is missing");
    Objects.requireNonNull(state, "state is missing");
    Objects.requireNonNull(sandbox, "sandbox is missing");
    Objects.requireNonNull(usage, "usage is missing");
    Objects.requireNonNull(createdAt, "created_at is missing");
    labels = labels == null ? Map.of() : Map.copyOf(labels);
    notes = notes == null ? List.of() : List.copyOf(notes);
    stuckTabs = stuckTabs == null ? List.of() : List.copyOf(stuckTabs);
  }

  /** Leaves out the fields that hold credentials. */
  @Override
  public String toString() {
    return "Browser["
        + "id=" + id + ", "
        + "project=" + project + ", "
        + "state=" + state + ", "
        + "sandbox=" + sandbox + ", "
        + "clients=" + clients + ", "
        + "memoryBytes=" + memoryBytes + ", "
        + "usage=" + usage + ", "
        + "createdAt=" + createdAt + ", "
        + "branchOf=" + branchOf + ", "
        + "checkpoint=" + checkpoint + ", "
        + "endReason=" + endReason + ", "
        + "endedAt=" + endedAt + ", "
        + "expiresAt=" + expiresAt + ", "
        + "fidelity=" + fidelity + ", "
        + "idleSleepSeconds=" + idleSleepSeconds + ", "
        + "isolation=" + isolation + ", "
        + "kind=" + kind + ", "
        + "labels=" + labels + ", "
        + "locale=" + locale + ", "
        + "name=" + name + ", "
        + "network=" + network + ", "
        + "node=" + node + ", "
        + "notes=" + notes + ", "
        + "profile=" + profile + ", "
        + "profileReadOnly=" + profileReadOnly + ", "
        + "record=" + record + ", "
        + "restored=" + restored + ", "
        + "saveAfterSeconds=" + saveAfterSeconds + ", "
        + "saveError=" + saveError + ", "
        + "savedAt=" + savedAt + ", "
        + "size=" + size + ", "
        + "sleepAfterSeconds=" + sleepAfterSeconds + ", "
        + "stuckTabs=" + stuckTabs + ", "
        + "timezone=" + timezone + ", "
        + "ttlSeconds=" + ttlSeconds + ", "
        + "userAgent=" + userAgent + ", "
        + "viewport=" + viewport + ", "
        + "...]";
  }
}
