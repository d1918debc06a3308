/* opencl HOW: OpenCL programs that ask for no profiling. They print all that could give a tracer
 * away, and have a range around each wait. */
#include "testing.h"

#define CL_TARGET_OPENCL_VERSION 300
#define CL_USE_DEPRECATED_OPENCL_1_2_APIS
#include <CL/cl.h>

#define OK(call) CHECK((call) == CL_SUCCESS)
enum { kCount = 1024, kBytes = kCount * sizeof(float) };

static const char* source =
    "kernel void scale(global float* v) { v[get_global_id(0)] *= 2; }\n"
    "kernel void spin(global volatile float* v) { while (v[0] >= 0) v[1] += 1; }\n";

static cl_device_id device;
static cl_context context;
static cl_command_queue queue;
static cl_program program;
static cl_kernel scale;
static cl_mem buffer;
static float host[kCount];

static cl_command_queue new_queue(cl_queue_properties flags) {
  const cl_queue_properties list[] = {CL_QUEUE_PROPERTIES, flags, 0};
  cl_command_queue made =
      clCreateCommandQueueWithProperties(context, device, flags ? list : NULL, NULL);
  CHECK(made != NULL);
  return made;
}

static void set_up(void) {
  cl_platform_id platform;
  OK(clGetPlatformIDs(1, &platform, NULL));
  OK(clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL));
  context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
  queue = new_queue(0);
  program = clCreateProgramWithSource(context, 1, &source, NULL, NULL);
  OK(clBuildProgram(program, 1, &device, "", NULL, NULL));
  scale = clCreateKernel(program, "scale", NULL);
  buffer = clCreateBuffer(context, CL_MEM_READ_WRITE, kBytes, NULL, NULL);
  OK(clSetKernelArg(scale, 0, sizeof buffer, &buffer));
}

static void launch(cl_command_queue on, cl_kernel kernel, cl_event* event) {
  const size_t global = kCount, block = 64;
  OK(clEnqueueNDRangeKernel(on, kernel, 1, NULL, &global, &block, 0, NULL, event));
}

static void rounds(int count) {
  for (int round = 0; round < count; ++round) {
    WEFT_BEGIN("round");
    launch(queue, scale, NULL);
    OK(clFinish(queue));
    WEFT_END();
  }
}

static void every_command(void) {
  const float one = 1;
  const size_t origin[3] = {0, 0, 0}, region[3] = {16, 4, 1};
  cl_mem other = clCreateBuffer(context, CL_MEM_READ_WRITE, 2 * kBytes, NULL, NULL);
  float* shared = clSVMAlloc(context, CL_MEM_READ_WRITE, 512, 0);
  void* mapped;
  OK(clEnqueueWriteBuffer(queue, buffer, CL_TRUE, 0, kBytes, host, 0, NULL, NULL));
  OK(clEnqueueFillBuffer(queue, buffer, &one, sizeof one, 0, 400, 0, NULL, NULL));
  rounds(3);
  OK(clEnqueueCopyBuffer(queue, buffer, other, 0, 0, 200, 0, NULL, NULL));
  OK(clEnqueueReadBufferRect(queue, other, CL_FALSE, origin, origin, region, 0, 0, 0, 0, host, 0,
                             NULL, NULL));
  mapped = clEnqueueMapBuffer(queue, other, CL_TRUE, CL_MAP_READ, 0, 100, 0, NULL, NULL, NULL);
  printf("%g %g\n", host[0], *(float*)mapped);
  OK(clEnqueueUnmapMemObject(queue, other, mapped, 0, NULL, NULL));
  OK(clEnqueueSVMMemcpy(queue, CL_TRUE, shared, host, 32, 0, NULL, NULL));
  printf("%d\n", clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, 2 * kBytes, host, 0, NULL, NULL));
  printf("%d\n", clEnqueueTask(NULL, scale, 0, NULL, NULL));
  printf("%p\n", (void*)clCreateBuffer(context, 0, 0, NULL, NULL));
  clSVMFree(context, shared);
  OK(clReleaseCommandQueue(queue));
  OK(clReleaseKernel(scale));
  OK(clReleaseMemObject(buffer));
  OK(clReleaseMemObject(other));
}

static void show_queue(cl_command_queue shown) {
  cl_queue_properties list[8] = {0};
  cl_command_queue_properties flags = 0;
  size_t bytes = 99;
  cl_event event;
  cl_ulong time = 0;
  cl_uint references = 0;
  OK(clGetCommandQueueInfo(shown, CL_QUEUE_PROPERTIES, sizeof flags, &flags, NULL));
  OK(clGetCommandQueueInfo(shown, CL_QUEUE_PROPERTIES_ARRAY, sizeof list, list, &bytes));
  launch(shown, scale, &event);
  OK(clWaitForEvents(1, &event));
  OK(clFinish(shown));
  printf("flags %d, list of %d: %d %d, profiling %d\n", (int)flags, (int)bytes, (int)list[0],
         (int)list[1],
         clGetEventProfilingInfo(event, CL_PROFILING_COMMAND_END, sizeof time, &time, NULL));
  /* The driver lets go of its own a moment after the wait. */
  for (int tries = 0; tries < 10 && references != 1; usleep(tries++ * 1000)) {
    OK(clGetEventInfo(event, CL_EVENT_REFERENCE_COUNT, sizeof references, &references, NULL));
  }
  printf("references %u\n", references);
  OK(clReleaseEvent(event));
}

static void* on_own_queue(void* unused) {
  cl_command_queue own = new_queue(CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE);
  for (int i = 0; i < 250; ++i) launch(own, scale, NULL);
  OK(clFinish(own));
  return unused;
}

static void hang(void) {
  cl_kernel spin = clCreateKernel(program, "spin", NULL);
  OK(clEnqueueWriteBuffer(queue, buffer, CL_TRUE, 0, kBytes, host, 0, NULL, NULL));
  rounds(5);
  OK(clSetKernelArg(spin, 0, sizeof buffer, &buffer));
  OK(clEnqueueTask(queue, spin, 0, NULL, NULL));
  OK(clFlush(queue));
  wait_for_test();
  raise(SIGKILL);
}

int main(int argc, char** argv) {
  const char* how = argv[argc - 1];
  /* The loader is then as one that has no layers. */
  if (getenv("NO_LAYERS")) unsetenv("OPENCL_LAYERS");
  set_up();
  if (is(how, "every_command")) every_command();
  if (is(how, "hang")) hang();
  if (is(how, "rounds")) rounds(300);
  if (is(how, "queues")) {
    show_queue(queue);
    show_queue(new_queue(CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE));
    show_queue(new_queue(CL_QUEUE_PROFILING_ENABLE));
    show_queue(clCreateCommandQueue(context, device, 0, NULL));
  }
  if (is(how, "threads")) {
    pthread_t other = start_thread(on_own_queue, NULL);
    on_own_queue(NULL);
    pthread_join(other, NULL);
  }
  if (is(how, "pauses")) {
    for (int round = 0; round < 20; ++round) {
      (round % 2 ? weft_resume : weft_pause)();
      for (int i = 0; i < 5; ++i) launch(queue, scale, NULL);
    }
    OK(clFinish(queue));
  }
  if (is(how, "return") || is(how, "_exit")) {
    rounds(1);
    for (int i = 0; i < 50; ++i) launch(queue, scale, NULL);
    OK(clFlush(queue));
    if (is(how, "_exit")) _exit(0);
  }
  return 0;
}
