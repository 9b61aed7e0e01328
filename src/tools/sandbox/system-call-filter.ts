import { constants } from "node:os";

// A seccomp filter is a classic BPF program over `struct seccomp_data`. See seccomp(2).

/** A call's number on x86-64, and on arm64 if it has one. */
type Call = readonly [x64: number, arm64?: number];
type Instruction = readonly [code: number, value: number, skipIfTrue?: number, skipIfFalse?: number];

/** By Node's name for the processor: its place in a `Call`, and its AUDIT_ARCH value. */
const PROCESSORS: Record<string, { column: number; audit: number }> = {
  x64: { column: 0, audit: 0xc000_003e },
  arm64: { column: 1, audit: 0xc000_00b7 },
};

/** The parts of the kernel that ordinary programs do without, and through which most escapes have gone. */
const REFUSED: Record<string, Call> = {
  ptrace: [101, 117],
  process_vm_readv: [310, 270],
  process_vm_writev: [311, 271],
  process_madvise: [440, 440],
  pidfd_getfd: [438, 438],
  kcmp: [312, 272],
  add_key: [248, 217],
  request_key: [249, 218],
  keyctl: [250, 219],
  bpf: [321, 280],
  perf_event_open: [298, 241],
  userfaultfd: [323, 282],
  io_uring_setup: [425, 425],
  io_uring_enter: [426, 426],
  io_uring_register: [427, 427],
  unshare: [272, 97],
  setns: [308, 268],
  mount: [165, 40],
  umount2: [166, 39],
  pivot_root: [155, 41],
  chroot: [161, 51],
  open_tree: [428, 428],
  move_mount: [429, 429],
  fsopen: [430, 430],
  fsconfig: [431, 431],
  fsmount: [432, 432],
  fspick: [433, 433],
  mount_setattr: [442, 442],
  open_by_handle_at: [304, 265],
  fanotify_init: [300, 262],
  init_module: [175, 105],
  finit_module: [313, 273],
  delete_module: [176, 106],
  kexec_load: [246, 104],
  kexec_file_load: [320, 294],
  reboot: [169, 142],
  swapon: [167, 224],
  swapoff: [168, 225],
  acct: [163, 89],
  quotactl: [179, 60],
  quotactl_fd: [443, 443],
  syslog: [103, 116],
  mbind: [237, 235],
  migrate_pages: [256, 238],
  move_pages: [279, 239],
  set_mempolicy: [238, 237],
  vmsplice: [278, 75],
  personality: [135, 92],
  modify_ldt: [154],
  iopl: [172],
  ioperm: [173],
  uselib: [134],
};
const CLONE: Call = [56, 220];
const SOCKET: Call = [41, 198];
const SOCKETPAIR: Call = [53, 199];
const IOCTL: Call = [16, 29];
/** Its flags are in memory, which a filter cannot read. Told that it is missing, the C library uses `clone`. */
const CLONE3 = 435;
/** Later calls, and all of the x32 interface, are answered as a kernel without them would. */
const LAST_KNOWN_CALL = 449;

/** Every CLONE_NEW… flag. */
const NEW_NAMESPACES = 0x7e02_0000;
/** Unix, IPv4, IPv6 and netlink. */
const SOCKET_FAMILIES = [1, 2, 10, 16];
/** TIOCSTI and TIOCLINUX, which type into a terminal. */
const TERMINAL_INPUT = [0x5412, 0x541c];

const [LOAD, IF_EQUAL, IF_ABOVE, IF_ANY_BIT, RETURN] = [0x20, 0x15, 0x25, 0x45, 0x06];
/** Offsets in `seccomp_data`. That of an argument is of its low 32 bits. */
const [NUMBER, ARCHITECTURE, FIRST_ARGUMENT, SECOND_ARGUMENT] = [0, 4, 16, 24];
const INSTRUCTION_BYTES = 8;

const ALLOW: Instruction = [RETURN, 0x7fff_0000];
const fail = (error: keyof typeof constants.errno): Instruction => [RETURN, 0x5_0000 | constants.errno[error]];

/** Runs `body`, which must return, if the loaded word passes the test. */
function when(test: number, value: number | undefined, ...body: Instruction[]): Instruction[] {
  return value === undefined ? [] : [[test, value, 0, body.length], ...body];
}

/** The program for bubblewrap's --seccomp. Throws on a processor that it has no numbers for. */
export function systemCallFilter(): Buffer {
  const processor = PROCESSORS[process.arch];
  if (!processor) throw new Error(`its system-call filter is for x86-64 and arm64, and this is ${process.arch}`);
  const on = (call: Call, ...body: Instruction[]): Instruction[] => when(IF_EQUAL, call[processor.column], ...body);
  const families = SOCKET_FAMILIES.flatMap((family) => when(IF_EQUAL, family, ALLOW));
  const typing = TERMINAL_INPUT.flatMap((request) => when(IF_EQUAL, request, fail("EPERM")));
  const program: Instruction[] = [
    [LOAD, ARCHITECTURE],
    // A 32-bit program's calls have other numbers.
    [IF_EQUAL, processor.audit, 1, 0],
    fail("ENOSYS"),
    [LOAD, NUMBER],
    ...when(IF_ABOVE, LAST_KNOWN_CALL, fail("ENOSYS")),
    ...when(IF_EQUAL, CLONE3, fail("ENOSYS")),
    ...Object.values(REFUSED).flatMap((call) => on(call, fail("EPERM"))),
    ...on(CLONE, [LOAD, FIRST_ARGUMENT], ...when(IF_ANY_BIT, NEW_NAMESPACES, fail("EPERM")), ALLOW),
    ...[SOCKET, SOCKETPAIR].flatMap((call) => on(call, [LOAD, FIRST_ARGUMENT], ...families, fail("EAFNOSUPPORT"))),
    ...on(IOCTL, [LOAD, SECOND_ARGUMENT], ...typing, ALLOW),
    ALLOW,
  ];
  const bytes = Buffer.alloc(program.length * INSTRUCTION_BYTES);
  for (const [index, [code, value, skipIfTrue = 0, skipIfFalse = 0]] of program.entries()) {
    const at = index * INSTRUCTION_BYTES;
    bytes.writeUInt16LE(code, at);
    bytes.set([skipIfTrue, skipIfFalse], at + 2);
    bytes.writeUInt32LE(value, at + 4);
  }
  return bytes;
}
