/* The attributes that Kuntur's own code reads or writes, interned at start-up: ATTR(JobStatus) is a Name. */
#pragma once
#include "base/name.h"

/* clang-format off */
#define JOB_ATTRIBUTES(X)                                                                                             \
    X(AccountingGroup) X(AcctGroup) X(AcctGroupUser) X(Args) X(Arguments) X(ClusterId) X(Cmd) X(CommittedTime)        \
    X(CompletionDate) X(CpusProvisioned) X(CumulativeRemoteSysCpu) X(CumulativeRemoteUserCpu) X(CumulativeSlotTime)   \
    X(CurrentHosts) X(DiskProvisioned) X(DiskUsage) X(EnteredCurrentStatus) X(Env) X(Environment) X(Err)              \
    X(ExitBySignal) X(ExitCode) X(ExitSignal) X(ExitStatus) X(GlobalJobId) X(HoldKillSig) X(HoldReason)               \
    X(HoldReasonCode) X(HoldReasonSubCode) X(ImageSize) X(In) X(Iwd) X(JobBatchName) X(JobCoreDumped)                 \
    X(JobCurrentStartDate) X(JobCurrentStartExecutingDate) X(JobDescription) X(JobLeaseDuration) X(JobMaxVacateTime)  \
    X(JobPrio) X(JobRunCount) X(JobStartDate) X(JobStatus) X(JobUniverse) X(KillSig) X(KunturRunId) X(LastHoldReason) \
    X(LastHoldReasonCode) X(LastHoldReasonSubCode) X(LastJobStatus) X(LastMatchTime) X(LastRemoteHost)                \
    X(LastRemoteWallClockTime) X(LastVacateTime) X(MemoryProvisioned) X(MemoryUsage) X(NiceUser) X(NumHolds)          \
    X(NumJobCompletions) X(NumJobMatches) X(NumJobStarts) X(NumShadowStarts) X(NumSystemHolds) X(NumVacates) X(Out)   \
    X(Owner) X(ProcId) X(QDate) X(ReleaseReason) X(RemoteHost) X(RemoteSysCpu) X(RemoteUserCpu)                       \
    X(RemoteWallClockTime) X(RemoveKillSig) X(RemoveReason) X(RequestCpus) X(RequestDisk) X(RequestMemory)            \
    X(ResidentSetSize) X(SubmitEventNotes) X(TotalSubmitProcs) X(User) X(UserLog) X(VacateReason) X(VacateReasonCode) \
    X(VacateReasonSubCode)

#define MACHINE_ATTRIBUTES(X)                                                                                         \
    X(Activity) X(Arch) X(Cpus) X(Disk) X(DSlotId) X(DynamicSlot) X(EnteredCurrentActivity) X(EnteredCurrentState)    \
    X(JobId) X(LoadAvg) X(Machine) X(Memory) X(NumDynamicSlots) X(OpSys) X(PartitionableSlot) X(RemoteOwner)          \
    X(RemoteUser) X(SlotID) X(SlotType) X(SlotWeight) X(Start) X(State) X(TotalCpus) X(TotalDisk) X(TotalMemory)      \
    X(TotalSlotCpus) X(TotalSlotDisk) X(TotalSlotMemory)

#define SUBMITTER_ATTRIBUTES(X)                                                                                       \
    X(AccumulatedUsage) X(BeginUsageTime) X(Floor) X(IdleJobs) X(IsAccountingGroup) X(LastStartTime) X(LastUpdate)    \
    X(LastUsageTime) X(Priority) X(PriorityFactor) X(RealPriority) X(ResourcesInUse) X(ResourcesUsed) X(RunningJobs)  \
    X(UserName) X(WeightedAccumulatedUsage) X(WeightedResourcesUsed)

#define COMMON_ATTRIBUTES(X)                                                                                          \
    X(CondorPlatform) X(CondorVersion) X(FileSystemDomain) X(MyType) X(Name) X(Rank) X(Requirements) X(ServerTime)    \
    X(TargetType)
/* clang-format on */

#define ALL_ATTRIBUTES(X) JOB_ATTRIBUTES(X) MACHINE_ATTRIBUTES(X) SUBMITTER_ATTRIBUTES(X) COMMON_ATTRIBUTES(X)

#define DECLARE_ATTRIBUTE(name) extern Name attr_##name;
ALL_ATTRIBUTES(DECLARE_ATTRIBUTE)

#define ATTR(name) attr_##name
