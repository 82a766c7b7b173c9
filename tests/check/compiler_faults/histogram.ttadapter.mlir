// Counts 0s and 1s. Larger values must be left out.
func.func @count(%lock: memref<?xi8>, %workspace: memref<?xi8>, %x: memref<?xi32>, %bins: memref<?xi32> {tt.tensor_kind = 1 : i32}, %gx: i32, %gy: i32, %gz: i32, %px: i32, %py: i32, %pz: i32) attributes {SyncBlockLockArgIdx = 0 : i64, WorkspaceArgIdx = 1 : i64, global_kernel = "local", mix_mode = "aiv"} {
  %x_gm = memref.reinterpret_cast %x to offset: [0], sizes: [16], strides: [1] : memref<?xi32> to memref<16xi32, strided<[1]>>
  %buffer = memref.alloc() : memref<16xi32>
  memref.copy %x_gm, %buffer : memref<16xi32, strided<[1]>> to memref<16xi32>
  %values = bufferization.to_tensor %buffer restrict writable : memref<16xi32>
  %counts = hfusion.histogram %values, 2 : tensor<16xi32> -> tensor<2xi32>
  %bins_gm = memref.reinterpret_cast %bins to offset: [0], sizes: [2], strides: [1] : memref<?xi32> to memref<2xi32, strided<[1]>>
  bufferization.materialize_in_destination %counts in writable %bins_gm : (tensor<2xi32>, memref<2xi32, strided<[1]>>) -> ()
  return
}
