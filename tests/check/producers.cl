// Both compilers' code is clean in both wave sizes, bar llc's dual-issue pairs, and llc's is not once a wait is taken out.
//
// RUN: for wave in -mno-wavefrontsize64 -mwavefrontsize64; do \
// RUN:   %clang_cl $wave %s -o %t.bc && llc -mcpu=gfx1100 -filetype=obj %t.bc -o %t.o && ld.lld -shared %t.o -o %t.llc && \
// RUN:   not grep -v "parity erratum" <(lanewise check %t.llc) && \
// RUN:   lanewise %t.bc --verify -o %t.own && lanewise check %t.own && \
// RUN:   check-mutations 1 100 %t.llc | FileCheck %s || exit 1; done
// CHECK: s_waitcnt: caught [[COUNT:[0-9]+]] of [[COUNT]]

kernel void walk(global const int* next, global float* values, int steps) {
  int at = __builtin_amdgcn_workitem_id_x();
  float sum = 0;
  for (int step = 0; step < steps && at >= 0; ++step) {
    const float value = values[at];
    sum += value > 1 ? __builtin_amdgcn_rcpf(value) : value;
    at = next[at];
  }
  values[__builtin_amdgcn_workitem_id_x()] = sum;
}
