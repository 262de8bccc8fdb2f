/* For tsc: the objects of docs/api.md, as far as the page reads them. */

type State = "waiting" | "running" | "held" | "suspended" | "done";
type Counts = Record<State | "failed" | "total", number>;
type Nodes = Record<"total" | "done" | "failed" | "futile" | "queued" | "ready" | "unready" | "pre" | "post", number>;
type Amount = {total: number, used: number};
type Resources = Record<"cores" | "memory" | "gpus", Amount>;
type Samples = (number | null)[];
type List<Item> = {items: Item[], next: string | null, total: number | null};

type Group = {name: string, quota: number, cores: number, demand: number, accepts_surplus: boolean};
type Limit = {name: string, used: number, limit: number | null};
type Glidein = Record<"cores" | "max" | "pending" | "starting" | "running" | "ending", number> &
  {name: string, problem: string | null};

interface Pool extends Resources {
  name: string;
  version: string;
  jobs: Counts;
  machines: Record<"total" | "busy" | "idle" | "draining", number>;
  waiting: {reason: string, jobs: number}[];
  users: User[];
  user_count: number;
  groups: Group[];
  limits: Limit[];
  glideins: Glidein[];
}

interface Timeline {
  times: number[];
  capacity: number[];
  users: {name: string, cores: Samples, fair_share: Samples}[];
  others: number[];
}

interface User {
  name: string;
  group: string | null;
  cores: number;
  fair_share: number;
  priority: number;
  real_priority: number;
  priority_factor: number;
  floor: number | null;
  ceiling: number | null;
  core_hours: number;
  jobs: Counts;
}

interface Machine extends Resources {
  name: string;
  os: string | null;
  arch: string | null;
  state: "busy" | "idle" | "draining";
  jobs: number;
  glidein: string | null;
}

type Why = {job: string, reason: string, message: string, start_estimate: number | null, estimate_basis: string | null};

interface Batch {
  id: number;
  name: string | null;
  user: string;
  submitted: number;
  finished: boolean;
  jobs: Counts | null;
  dag: number | null;
  nodes: Nodes | null;
  reason: string | null;
  why?: Why | null;
}

type Dag = {id: number, job: JobDetails, nodes: Nodes | null, jobs: Counts};

interface Job {
  id: string;
  user: string;
  owner: string;
  batch: number;
  batch_name: string | null;
  dag: number | null;
  node: string | null;
  is_dag: boolean;
  state: State;
  outcome: "succeeded" | "failed" | "removed" | null;
  exit_code: number | null;
  exit_signal: number | null;
  reason: string | null;
  command: string | null;
  arguments: string | null;
  request: Record<"cores" | "memory" | "disk" | "gpus", number | null>;
  machine: string | null;
  submitted: number;
  started: number | null;
  ended: number | null;
  run_time: number | null;
}

interface JobDetails extends Job {
  why: Why | null;
  events: {time: number, event: string, detail: string | null}[];
  directory: string | null;
  hold_reason: string | null;
  priority: number | null;
  starts: number | null;
  concurrency_limits: string | null;
  usage: Record<"memory" | "disk" | "cpu_time", number | null>;
}
