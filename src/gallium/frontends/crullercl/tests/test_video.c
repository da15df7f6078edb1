/*
 * Copyright 2026 The Cruller Authors
 * SPDX-License-Identifier: MIT
 */

/*
 * Planar images, and VA-API's surfaces from va_driver.c. The cases that run
 * kernels use whichever platform is there, so that Intel's is held to the same
 * values, which come from the extensions' specifications.
 */

#include <dlfcn.h>
#include <fcntl.h>
#include <va/va_drm.h>

#include <CL/cl_ext.h>
#include <CL/cl_va_api_media_sharing_intel.h>

#include "fixture.h"

#define WIDTH  140
#define HEIGHT 36

#define PLANAR_FLAGS                                                           \
   (CL_MEM_READ_ONLY | CL_MEM_HOST_NO_ACCESS |                                 \
    CL_MEM_ACCESS_FLAGS_UNRESTRICTED_INTEL)

/* Not linked, so that the other cases can show that nobody loads it. */
#define VA(function)                                                           \
   ((__typeof__(&(function)))dlsym(dlopen("libva-drm.so.2", RTLD_LAZY),        \
                                   #function))

static const cl_image_format nv12 = {CL_NV12_INTEL, CL_UNORM_INT8};
static const size_t zero[3];

/* The luma, then the chroma. NV12 uses the first half of each row. */
static uint8_t frame[HEIGHT * 3 / 2][WIDTH * 2];

static void
open_first_device(void)
{
   char name[128] = "";
   uint64_t seed = 1;

   CHECK_CL(clGetPlatformIDs(1, &platform, NULL));
   CHECK_CL(
      clGetPlatformInfo(platform, CL_PLATFORM_NAME, sizeof(name), name, NULL));
   open_device(name);

   for (size_t i = 0; i < sizeof(frame); i++)
      frame[i / sizeof(frame[0])][i % sizeof(frame[0])] = test_random(&seed);
}

static cl_mem
make_frame(cl_mem_flags flags)
{
   const bool has_pointer =
      flags & (CL_MEM_COPY_HOST_PTR | CL_MEM_USE_HOST_PTR);
   const cl_image_desc shape = {CL_MEM_OBJECT_IMAGE2D, WIDTH, HEIGHT, 1,
                                .image_row_pitch =
                                   has_pointer * sizeof(frame[0])};

   return MAKE(clCreateImage(context, flags, &nv12, &shape,
                             has_pointer ? frame : NULL, &error));
}

static cl_mem
make_plane(cl_mem whole, cl_mem_flags flags, unsigned plane, cl_int *error)
{
   const cl_image_format format = {plane ? CL_RG : CL_R, CL_UNORM_INT8};
   const cl_image_desc shape = {CL_MEM_OBJECT_IMAGE2D, .image_depth = plane,
                                .mem_object = whole};

   return clCreateImage(context, flags, &format, &shape, NULL, error);
}

static void
launch(cl_kernel kernel, cl_mem first, cl_mem second, unsigned plane)
{
   SET_ARG(kernel, 0, cl_mem, first);
   SET_ARG(kernel, 1, cl_mem, second);
   CHECK_CL(clEnqueueNDRangeKernel(queue, kernel, 2, NULL,
                                   (size_t[]){WIDTH >> plane, HEIGHT >> plane},
                                   NULL, NO_EVENTS));
}

static cl_kernel
make_inverter(void)
{
   return make_kernel(
      SOURCE(kernel void k(read_only image2d_t from, write_only image2d_t to) {
         int2 at = (int2)(get_global_id(0), get_global_id(1));
         write_imagef(to, at, 1 - read_imagef(from, at));
      }),
      NULL);
}

/* With a sampler and without, a texel reads as V, Y, U and one. */
static void
check_whole(cl_mem whole, cl_kernel reader, uint8_t inverted)
{
   static uint8_t seen[HEIGHT][WIDTH][2][4];
   cl_mem out = make_buffer(sizeof(seen), NULL);
   unsigned wrong = 0;

   launch(reader, whole, out, 0);
   read_buffer(out, sizeof(seen), seen);
   for (unsigned i = 0; i < WIDTH * HEIGHT * 2; i++) {
      const unsigned x = i / 2 % WIDTH, y = i / 2 / WIDTH;
      const uint8_t *uv = &frame[HEIGHT + y / 2][x & ~1];
      const uint8_t expected[] = {uv[1] ^ inverted, frame[y][x] ^ inverted,
                                  uv[0] ^ inverted, 255};

      wrong += memcmp(seen[y][x][i % 2], expected, 4) != 0;
   }
   CHECK_EQ(wrong, 0);
}

static void
test_planar_kernels(void)
{
   open_first_device();

   cl_kernel inverter = make_inverter();
   cl_kernel reader = make_kernel(
      SOURCE(constant sampler_t nearest = CLK_NORMALIZED_COORDS_FALSE |
                                          CLK_ADDRESS_CLAMP_TO_EDGE |
                                          CLK_FILTER_NEAREST;
             kernel void k(read_only image2d_t frame, global uchar8 * out) {
                int2 at = (int2)(get_global_id(0), get_global_id(1));
                float8 both = (float8)(read_imagef(frame, at),
                                       read_imagef(frame, nearest, at));
                out[at.y * get_image_width(frame) + at.x] =
                   convert_uchar8_rte(both * 255);
             }),
      NULL);
   cl_mem from = make_frame(PLANAR_FLAGS | CL_MEM_COPY_HOST_PTR);
   cl_mem to = make_frame(PLANAR_FLAGS);

   for (unsigned plane = 0; plane < 2; plane++) {
      cl_mem source = MAKE(make_plane(from, CL_MEM_READ_ONLY, plane, &error));

      CHECK_EQ(INFO(size_t, clGetImageInfo, source, CL_IMAGE_WIDTH),
               WIDTH >> plane);
      CHECK_EQ(INFO(size_t, clGetImageInfo, source, CL_IMAGE_HEIGHT),
               HEIGHT >> plane);
      launch(inverter, source,
             MAKE(make_plane(to, CL_MEM_WRITE_ONLY, plane, &error)), plane);
   }
   check_whole(from, reader, 0);
   check_whole(to, reader, 0xff);
}

static bool
lists_nv12(cl_mem_flags flags, cl_mem_object_type type)
{
   cl_image_format formats[128];
   cl_uint count = 0;

   CHECK_CL(clGetSupportedImageFormats(context, flags, type,
                                       ARRAY_SIZE(formats), formats, &count));
   while (count--) {
      if (formats[count].image_channel_order == CL_NV12_INTEL)
         return true;
   }
   return false;
}

static void
check_planar_refusals(void)
{
   const size_t tallest = INFO(size_t, clGetDeviceInfo, device,
                               CL_DEVICE_PLANAR_YUV_MAX_HEIGHT_INTEL);
   const struct {
      cl_mem_flags flags;
      cl_image_desc shape;
      cl_int error;
   } frames[] = {
      {CL_MEM_READ_ONLY, {CL_MEM_OBJECT_IMAGE2D, 8, 8}, CL_INVALID_VALUE},
      {PLANAR_FLAGS | CL_MEM_NO_ACCESS_INTEL,
       {CL_MEM_OBJECT_IMAGE2D, 8, 8},
       CL_INVALID_VALUE},
      {PLANAR_FLAGS,
       {CL_MEM_OBJECT_IMAGE2D, 8, 6},
       CL_INVALID_IMAGE_DESCRIPTOR},
      {PLANAR_FLAGS,
       {CL_MEM_OBJECT_IMAGE3D, 8, 8, 2},
       CL_INVALID_IMAGE_DESCRIPTOR},
      {PLANAR_FLAGS,
       {CL_MEM_OBJECT_IMAGE2D, 8, tallest + 4},
       CL_INVALID_IMAGE_SIZE},
   };

   for (unsigned i = 0; i < ARRAY_SIZE(frames); i++) {
      CHECK_REFUSED(clCreateImage(context, frames[i].flags, &nv12,
                                  &frames[i].shape, NULL, &error),
                    frames[i].error);
   }
   MAKE(clCreateImage2D(context, PLANAR_FLAGS, &nv12, 8, tallest, 0, NULL,
                        &error));

   cl_mem closed = make_frame(CL_MEM_NO_ACCESS_INTEL | CL_MEM_HOST_NO_ACCESS);
   cl_mem open = make_frame(CL_MEM_READ_WRITE | CL_MEM_HOST_NO_ACCESS);
   cl_kernel kernel = make_inverter();

   CHECK_REFUSED(make_plane(closed, CL_MEM_READ_ONLY, 0, &error),
                 CL_INVALID_VALUE);
   CHECK_REFUSED(make_plane(open, CL_MEM_HOST_READ_ONLY, 0, &error),
                 CL_INVALID_VALUE);
   CHECK_REFUSED(make_plane(open, 0, 2, &error), CL_INVALID_IMAGE_DESCRIPTOR);
   CHECK_EQ(clSetKernelArg(kernel, 0, sizeof(cl_mem), &closed),
            CL_INVALID_ARG_VALUE);
   CHECK_EQ(clSetKernelArg(kernel, 1, sizeof(cl_mem), &open),
            CL_INVALID_ARG_VALUE);
   CHECK_EQ(clEnqueueCopyImage(queue, open, closed, zero, zero,
                               (size_t[]){4, 4, 1}, NO_EVENTS),
            CL_INVALID_OPERATION);
}

static void
test_planar_api(void)
{
   open_first_device();
   CHECK(lists_nv12(CL_MEM_READ_ONLY, CL_MEM_OBJECT_IMAGE2D));
   CHECK(lists_nv12(CL_MEM_NO_ACCESS_INTEL, CL_MEM_OBJECT_IMAGE2D));
   CHECK(!lists_nv12(CL_MEM_READ_WRITE, CL_MEM_OBJECT_IMAGE2D));
   CHECK(!lists_nv12(CL_MEM_READ_ONLY, CL_MEM_OBJECT_IMAGE3D));
   check_planar_refusals();

   /* A plane of host memory is mapped where the application put it. */
   const size_t origin[] = {2, 3, 0}, region[] = {1, 1, 1};
   cl_mem whole = make_frame(PLANAR_FLAGS | CL_MEM_USE_HOST_PTR);
   cl_mem chroma = MAKE(make_plane(whole, 0, 1, &error));
   uint8_t pair[2];
   size_t pitch;

   CHECK_CL(clEnqueueReadImage(queue, chroma, CL_TRUE, origin, region, 0, 0,
                               pair, NO_EVENTS));
   CHECK(!memcmp(pair, &frame[HEIGHT + 3][4], 2));
   CHECK_CL(clEnqueueFillImage(queue, chroma, (float[4]){0.2f, 1}, origin,
                               region, NO_EVENTS));

   uint8_t *mapped =
      MAKE(clEnqueueMapImage(queue, chroma, CL_TRUE, CL_MAP_READ, origin,
                             region, &pitch, NULL, NO_EVENTS, &error));
   CHECK(mapped == &frame[HEIGHT + 3][4] && mapped[0] == 51 &&
         mapped[1] == 255);
}

static VADisplay
open_display(const char *node)
{
   VADisplay display = VA(vaGetDisplayDRM)(open(node, O_RDWR));
   int major, minor;

   if (!CHECK_EQ(VA(vaInitialize)(display, &major, &minor), VA_STATUS_SUCCESS))
      exit(1);
   return display;
}

static cl_int
find_device(VADisplay display, cl_device_id *found)
{
   return EXTENSION(clGetDeviceIDsFromVA_APIMediaAdapterINTEL)(
      platform, CL_VA_API_DISPLAY_INTEL, display,
      CL_PREFERRED_DEVICES_FOR_VA_API_INTEL, 1, found, NULL);
}

static cl_context
make_context(VADisplay display, cl_int *error)
{
   const cl_context_properties properties[] = {
      CL_CONTEXT_PLATFORM,
      (intptr_t)platform,
      CL_CONTEXT_VA_API_DISPLAY_INTEL,
      (intptr_t)display,
      CL_CONTEXT_INTEROP_USER_SYNC,
      CL_FALSE,
      0,
   };

   return clCreateContext(properties, 1, &device, NULL, NULL, error);
}

static VADisplay
open_shared_context(void)
{
   open_first_device();

   VADisplay display = open_display("/dev/dri/renderD128");
   CHECK_CL(find_device(display, &device));
   context = MAKE(make_context(display, &error));
   queue = make_queue(0);
   return display;
}

static VASurfaceID
make_surface(VADisplay display, bool is_deep)
{
   VASurfaceID surface = VA_INVALID_ID;

   CHECK(!VA(vaCreateSurfaces)(
      display, is_deep ? VA_RT_FORMAT_YUV420_10 : VA_RT_FORMAT_YUV420, WIDTH,
      HEIGHT, &surface, 1, NULL, 0));
   return surface;
}

static cl_mem
share(VASurfaceID *surface, cl_mem_flags flags, unsigned plane, cl_int *error)
{
   return EXTENSION(clCreateFromVA_APIMediaSurfaceINTEL)(context, flags,
                                                         surface, plane, error);
}

static cl_int
acquire(cl_uint count, const cl_mem *images)
{
   return EXTENSION(clEnqueueAcquireVA_APIMediaSurfacesINTEL)(
      queue, count, images, NO_EVENTS);
}

static cl_int
release(cl_uint count, const cl_mem *images)
{
   return EXTENSION(clEnqueueReleaseVA_APIMediaSurfacesINTEL)(
      queue, count, images, NO_EVENTS);
}

static uint8_t *
row_of(const VAImage *image, uint8_t *bytes, size_t y)
{
   return y < HEIGHT
             ? bytes + y * image->pitches[0]
             : bytes + image->offsets[1] + (y - HEIGHT) * image->pitches[1];
}

/* Nothing but the acquire and the release orders OpenCL against VA-API. */
static void
check_surfaces(VADisplay display, cl_kernel inverter, bool is_deep)
{
   VAImageFormat format = {is_deep ? VA_FOURCC_P010 : VA_FOURCC_NV12};
   VASurfaceID surfaces[] = {make_surface(display, is_deep),
                             make_surface(display, is_deep)};
   const size_t row_bytes = WIDTH << is_deep;
   uint8_t *bytes = NULL;
   cl_mem planes[4];
   VAImage image;

   CHECK(!VA(vaCreateImage)(display, &format, WIDTH, HEIGHT, &image));
   CHECK(!VA(vaMapBuffer)(display, image.buf, (void **)&bytes));
   for (size_t y = 0; y < ARRAY_SIZE(frame); y++)
      memcpy(row_of(&image, bytes, y), frame[y], row_bytes);

   for (unsigned i = 0; i < 4; i++) {
      planes[i] =
         MAKE(share(&surfaces[i / 2], CL_MEM_READ_WRITE, i % 2, &error));

      const cl_image_format seen =
         INFO(cl_image_format, clGetImageInfo, planes[i], CL_IMAGE_FORMAT);
      CHECK_EQ(seen.image_channel_order, i % 2 ? CL_RG : CL_R);
      CHECK_EQ(seen.image_channel_data_type,
               is_deep ? CL_UNORM_INT16 : CL_UNORM_INT8);
   }

   CHECK(!VA(vaPutImage)(display, surfaces[0], image.image_id, 0, 0, WIDTH,
                         HEIGHT, 0, 0, WIDTH, HEIGHT));
   CHECK_CL(acquire(4, planes));
   launch(inverter, planes[0], planes[2], 0);
   launch(inverter, planes[1], planes[3], 1);
   CHECK_CL(release(4, planes));
   CHECK(!VA(vaGetImage)(display, surfaces[1], 0, 0, WIDTH, HEIGHT,
                         image.image_id));

   unsigned wrong = 0;
   for (size_t y = 0; y < ARRAY_SIZE(frame); y++) {
      for (size_t x = 0; x < row_bytes; x++)
         wrong += row_of(&image, bytes, y)[x] != (frame[y][x] ^ 0xff);
   }
   CHECK_EQ(wrong, 0);

   uint8_t row[sizeof(frame[0])];
   CHECK_CL(acquire(1, &planes[1]));
   CHECK_CL(clEnqueueReadImage(queue, planes[1], CL_TRUE, (size_t[]){0, 9, 0},
                               (size_t[]){WIDTH / 2, 1, 1}, 0, 0, row,
                               NO_EVENTS));
   CHECK(!memcmp(row, frame[HEIGHT + 9], row_bytes));
   CHECK_CL(release(1, &planes[1]));

   for (unsigned i = 0; i < 4; i++)
      CHECK_CL(clReleaseMemObject(planes[i]));
   CHECK(!VA(vaDestroySurfaces)(display, surfaces, 2));
}

static void
test_va_kernels(void)
{
   VADisplay display = open_shared_context();
   cl_kernel inverter = make_inverter();

   check_surfaces(display, inverter, false);
   check_surfaces(display, inverter, true);
}

static void
test_va_api(void)
{
   VADisplay display = open_shared_context();
   VASurfaceID surface = make_surface(display, false), none = 99;
   cl_mem image = MAKE(share(&surface, CL_MEM_READ_WRITE, 1, &error));
   cl_mem buffer = make_buffer(4, NULL);
   cl_kernel kernel = make_inverter();
   uint8_t pair[2];

   CHECK(INFO(VASurfaceID *, clGetMemObjectInfo, image,
              CL_MEM_VA_API_MEDIA_SURFACE_INTEL) == &surface);
   CHECK_EQ(INFO(cl_uint, clGetImageInfo, image, CL_IMAGE_VA_API_PLANE_INTEL),
            1);
   CHECK_EQ(clGetMemObjectInfo(buffer, CL_MEM_VA_API_MEDIA_SURFACE_INTEL, 0,
                               NULL, NULL),
            CL_INVALID_VA_API_MEDIA_SURFACE_INTEL);

   CHECK_REFUSED(share(&surface, 0, 2, &error), CL_INVALID_VALUE);
   CHECK_REFUSED(share(&surface, CL_MEM_USE_HOST_PTR, 0, &error),
                 CL_INVALID_VALUE);
   CHECK_REFUSED(share(&none, 0, 0, &error),
                 CL_INVALID_VA_API_MEDIA_SURFACE_INTEL);
   CHECK_REFUSED(share(NULL, 0, 0, &error),
                 CL_INVALID_VA_API_MEDIA_SURFACE_INTEL);

   SET_ARG(kernel, 0, cl_mem, image);
   SET_ARG(kernel, 1, cl_mem, image);
   CHECK_EQ(clEnqueueTask(queue, kernel, NO_EVENTS),
            CL_VA_API_MEDIA_SURFACE_NOT_ACQUIRED_INTEL);
   CHECK_EQ(clEnqueueReadImage(queue, image, CL_TRUE, zero, (size_t[]){1, 1, 1},
                               0, 0, pair, NO_EVENTS),
            CL_VA_API_MEDIA_SURFACE_NOT_ACQUIRED_INTEL);
   CHECK_EQ(release(1, &image), CL_VA_API_MEDIA_SURFACE_NOT_ACQUIRED_INTEL);
   CHECK_EQ(acquire(2, (cl_mem[]){image, buffer}), CL_INVALID_MEM_OBJECT);
   CHECK_EQ(acquire(1, NULL), CL_INVALID_VALUE);
   CHECK_CL(acquire(0, NULL));
   CHECK_CL(acquire(1, &image));
   CHECK_EQ(acquire(1, &image), CL_VA_API_MEDIA_SURFACE_ALREADY_ACQUIRED_INTEL);

   /* A release that fails leaves the surface acquired. */
   cl_event failed = MAKE(clCreateUserEvent(context, &error));
   CHECK_CL(clSetUserEventStatus(failed, -1));
   CHECK(EXTENSION(clEnqueueReleaseVA_APIMediaSurfacesINTEL)(
            queue, 1, &image, 1, &failed, NULL) < 0);
   CHECK_CL(release(1, &image));

   context = MAKE(make_context(NULL, &error));
   queue = make_queue(0);
   CHECK_REFUSED(share(&surface, 0, 0, &error),
                 CL_INVALID_VA_API_MEDIA_SURFACE_INTEL);
   CHECK_EQ(release(1, &image), CL_INVALID_CONTEXT);
   CHECK_STR(run_case("va-two-gpus", "CRULLER_SIM_GPU", "hsw+skl"), "");
}

/* Each display belongs to the platform of its own GPU. */
static void
test_two_gpus(void)
{
   VADisplay display = open_display("/dev/dri/renderD129");
   cl_platform_id platforms[2];

   CHECK_CL(clGetPlatformIDs(2, platforms, NULL));
   for (unsigned i = 0; i < 2; i++) {
      cl_device_id found = NULL;
      cl_int error;

      platform = platforms[i];
      CHECK_CL(clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL));

      const bool is_second = INFO(cl_device_pci_bus_info_khr, clGetDeviceInfo,
                                  device, CL_DEVICE_PCI_BUS_INFO_KHR)
                                .pci_device != 2;
      CHECK_EQ(find_device(display, &found),
               is_second ? 0 : CL_DEVICE_NOT_FOUND);
      CHECK(found == (is_second ? device : NULL));
      make_context(display, &error);
      CHECK_EQ(error, is_second ? 0 : CL_INVALID_VA_API_MEDIA_ADAPTER_INTEL);
      CHECK_EQ(find_device(NULL, &found), CL_DEVICE_NOT_FOUND);
   }
}

const struct test_case video_cases[] = {
   {"planar-kernels", test_planar_kernels, true},
   {"planar-api", test_planar_api, true},
   {"va-kernels", test_va_kernels, true},
   {"va-api", test_va_api, true},
   {"va-two-gpus", test_two_gpus, true},
   {NULL},
};
