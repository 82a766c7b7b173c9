// Every program adds its row to one output row. --grid 5
func.func @atomic_sum(%lock: memref<?xi8>, %workspace: memref<?xi8>, %x: memref<?xf32> {tt.tensor_kind = 0 : i32}, %out: memref<?xf32> {tt.tensor_kind = 1 : i32}, %grid_x: i32, %grid_y: i32, %grid_z: i32, %pid_x: i32, %pid_y: i32, %pid_z: i32) attributes {SyncBlockLockArgIdx = 0 : i64, WorkspaceArgIdx = 1 : i64, global_kernel = "local", mix_mode = "aiv"} {
  %c64 = arith.constant 64 : index
  %pid = arith.index_cast %pid_x : i32 to index
  %start = arith.muli %pid, %c64 : index
  %x_gm = memref.reinterpret_cast %x to offset: [%start], sizes: [64], strides: [1] : memref<?xf32> to memref<64xf32, strided<[1], offset: ?>>
  %buf = memref.alloc() : memref<64xf32>
  memref.copy %x_gm, %buf : memref<64xf32, strided<[1], offset: ?>> to memref<64xf32>
  %row = bufferization.to_tensor %buf restrict writable : memref<64xf32>
  %out_gm = memref.reinterpret_cast %out to offset: [0], sizes: [64], strides: [1] : memref<?xf32> to memref<64xf32, strided<[1]>>
  %row_buf = bufferization.to_memref %row : memref<64xf32, strided<[1]>>
  linalg.generic {indexing_maps = [affine_map<(d0) -> (d0)>, affine_map<(d0) -> (d0)>, affine_map<(d0) -> (d0)>], iterator_types = ["parallel"]} ins(%out_gm, %row_buf : memref<64xf32, strided<[1]>>, memref<64xf32, strided<[1]>>) outs(%out_gm : memref<64xf32, strided<[1]>>) attrs = {GenericAtomicRMW = "fadd", MemSemantic = "acq_rel", MemSyncScope = "gpu"} {
  ^bb0(%old: f32, %new: f32, %unused: f32):
    %sum = arith.addf %old, %new : f32
    linalg.yield %sum : f32
  }
  return
}
