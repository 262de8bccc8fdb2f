/* The attributes that Kuntur's own code reads or writes, interned at start-up: ATTR(JobStatus) is a Name. */
#pragma once
#include "base/name.h"

/* clang-format off */
#define JOB_ATTRIBUTES(X)                                                                                             \
    X(AccountingGroup) X(AcctGroup) X(AcctGroupUser) X(AllowedExecuteDuration) X(AllowedJobDuration) X(Args)          \
    X(Arguments) X(BytesRecvd) X(BytesSent) X(ClusterId) X(Cmd) X(CommittedTime) X(CompletionDate)                    \
    X(ConcurrencyLimits) X(CpusProvisioned) X(CpusUsage) X(CumulativeRemoteSysCpu) X(CumulativeRemoteUserCpu)         \
    X(CumulativeSlotTime) X(CumulativeSuspensionTime) X(CurrentHosts) X(DAG_NodesDone) X(DAG_NodesTotal)              \
    X(DAGManJobId) X(DAGManNodesLog) X(DAGManNodesMask) X(DAGManRunId) X(DAGNodeName) X(DeferralTime)                 \
    X(DeferralWindow) X(DiskProvisioned) X(DiskUsage) X(EmailAttributes) X(EnteredCurrentStatus) X(Env)               \
    X(Environment) X(Err) X(ExitBySignal) X(ExitCode) X(ExitSignal) X(ExitStatus) X(FirstJobMatchDate) X(GlobalJobId) \
    X(HoldKillSig) X(HoldReason) X(HoldReasonCode) X(HoldReasonSubCode) X(ImageSize) X(In) X(Iwd) X(JobBatchName)     \
    X(JobCoreDumped) X(JobCountPriority) X(JobCurrentStartDate) X(JobCurrentStartExecutingDate) X(JobDescription)     \
    X(JobLastCheckpointTime) X(JobLeaseDuration) X(JobMaterializeDate) X(JobMaterializeLimit)                         \
    X(JobMaterializeMaxIdle) X(JobMaterializeNextProcId) X(JobMaxVacateTime) X(JobNotification) X(JobPrio)            \
    X(JobRunCount) X(JobStartDate) X(JobStatus) X(JobSuccessExitCode) X(JobUniverse) X(KillSig) X(KunturLogTrouble)   \
    X(KunturRunId) X(KunturSpool) X(LastHoldReason) X(LastHoldReasonCode) X(LastHoldReasonSubCode) X(LastJobStatus)   \
    X(LastMatchTime) X(LastRemoteHost) X(LastRemoteWallClockTime) X(LastRunBytesRecvd) X(LastRunBytesSent)            \
    X(LastSuspensionTime) X(LastVacateTime) X(LeaveJobInQueue) X(MaxJobRetirementTime) X(MaxPerMachine)               \
    X(MaxPerMachineKey) X(MemoryProvisioned) X(MemoryUsage) X(NotifyUser) X(NumHolds) X(NumHoldsByReason)             \
    X(NumJobCompletions) X(NumJobMatches) X(NumJobStarts) X(NumPids) X(NumShadowStarts) X(NumSystemHolds)             \
    X(NumVacates) X(NumVacatesByReason) X(OnExitHold) X(OnExitRemove) X(OtherJobRemoveRequirements) X(Out) X(Owner)   \
    X(PeriodicHold) X(PeriodicRelease) X(PeriodicRemove) X(PeriodicVacate) X(PreserveRelativePaths) X(ProcId)         \
    X(QDate) X(ReleaseReason) X(RemoteHost) X(RemoteSysCpu) X(RemoteUserCpu) X(RemoteWallClockTime) X(RemoveKillSig)  \
    X(RemoveReason) X(RequestCpus) X(RequestDisk) X(RequestMemory) X(ResidentSetSize) X(ShouldTransferFiles)          \
    X(StageInFinish) X(StreamErr) X(StreamOut) X(SubmitEventNotes) X(SuccessCheckpointExitCode)                       \
    X(TerminatedAndRequeued) X(TimerRemove) X(TotalSubmitProcs) X(TotalSuspensions) X(TransferCheckpoint)             \
    X(TransferErr) X(TransferExecutable) X(TransferIn) X(TransferInput) X(TransferOut) X(TransferOutput)              \
    X(TransferOutputRemaps) X(User) X(UserLog) X(UserLogUseXML) X(VacateReason) X(VacateReasonCode)                   \
    X(VacateReasonSubCode) X(WhenToTransferOutput)

#define MACHINE_ATTRIBUTES(X)                                                                                         \
    X(Activity) X(Arch) X(Cpus) X(Disk) X(Draining) X(DSlotId) X(DynamicSlot) X(EnteredCurrentActivity)               \
    X(EnteredCurrentState) X(HasFileTransfer) X(JobId) X(LoadAvg) X(Machine) X(MachineResources) X(Memory)            \
    X(NumDynamicSlots) X(OpSys) X(PartitionableSlot) X(RemoteOwner) X(RemoteUser) X(SlotID) X(SlotType) X(SlotWeight) \
    X(Start) X(State) X(TotalCpus) X(TotalDisk) X(TotalLocalJobsRunning) X(TotalMemory) X(TotalSchedulerJobsRunning)  \
    X(TotalSlotCpus) X(TotalSlotDisk) X(TotalSlotMemory)

#define SUBMITTER_ATTRIBUTES(X)                                                                                       \
    X(AccumulatedUsage) X(BeginUsageTime) X(Ceiling) X(Floor) X(GroupName) X(HeldJobs) X(IdleJobs)                    \
    X(IsAccountingGroup) X(LastStartTime) X(LastUpdate) X(LastUsageTime) X(MeanRunTime) X(Priority) X(PriorityFactor) \
    X(RealPriority) X(RecentJobs) X(RecentStarts) X(ResourcesInUse) X(ResourcesUsed) X(RunningJobs) X(UserName)       \
    X(WeightedAccumulatedUsage) X(WeightedResourcesUsed)

#define COMMON_ATTRIBUTES(X)                                                                                          \
    X(CondorPlatform) X(CondorVersion) X(FileSystemDomain) X(KunturInstance) X(Message) X(MyType) X(Name) X(Rank)     \
    X(Reason) X(Requirements) X(ServerTime) X(Submitter) X(TargetType)
/* clang-format on */

#define ALL_ATTRIBUTES(X) JOB_ATTRIBUTES(X) MACHINE_ATTRIBUTES(X) SUBMITTER_ATTRIBUTES(X) COMMON_ATTRIBUTES(X)

#define DECLARE_ATTRIBUTE(name) extern Name attr_##name;
ALL_ATTRIBUTES(DECLARE_ATTRIBUTE)

#define ATTR(name) attr_##name
