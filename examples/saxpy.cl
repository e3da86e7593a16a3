// y = a * x + y. It asks the hardware for its ids directly, so it needs no device library.

#define GROUP_SIZE 64

__attribute__((reqd_work_group_size(GROUP_SIZE, 1, 1)))
kernel void saxpy(float a, global const float* x, global float* y, uint count) {
  uint i = __builtin_amdgcn_workgroup_id_x() * GROUP_SIZE + __builtin_amdgcn_workitem_id_x();
  if (i < count) y[i] = a * x[i] + y[i];
}
