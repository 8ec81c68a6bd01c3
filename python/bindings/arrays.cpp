#include "arrays.hpp"

#include <cstring>
#include <span>

#include "cpu/memory.hpp"
#include "rules/fail.hpp"
#include "rules/shape.hpp"

namespace ndpad::python {
namespace {

static_assert(sizeof(npy_intp) == sizeof(std::int64_t), "ndpad needs a 64-bit platform");

Kind read_kind(PyArray_Descr* descr) {
  const int type = descr->type_num;
  if (!PyArray_ISNBO(descr->byteorder)) return Kind::opaque;
  if (PyTypeNum_ISFLOAT(type)) return Kind::floating;
  if (PyTypeNum_ISSIGNED(type)) return Kind::signed_integer;
  if (PyTypeNum_ISUNSIGNED(type)) return Kind::unsigned_integer;
  if (PyTypeNum_ISBOOL(type)) return Kind::boolean;
  if (PyTypeNum_ISCOMPLEX(type)) return Kind::complex;
  const bool is_bfloat = std::string_view(descr->typeobj->tp_name) == "ml_dtypes.bfloat16";
  return is_bfloat ? Kind::bfloat : Kind::opaque;
}

// NumPy asks for zeros for text and objects. Only new_array() gets here, and its callers write
// every byte.
void* allocate_items(void* /*context*/, std::size_t count, std::size_t size) {
  return cpu::allocate(count * size);
}

PyObject* cache_handler() {
  static PyDataMem_Handler handler{
      "ndpad",
      1,
      {nullptr, [](void*, std::size_t bytes) { return cpu::allocate(bytes); }, allocate_items,
       [](void*, void* data, std::size_t bytes) { return cpu::reallocate(data, bytes); },
       [](void*, void* data, std::size_t) { cpu::release(data); }}};
  static PyObject* const capsule =
      owned(PyCapsule_New(&handler, "mem_handler", nullptr)).release().ptr();
  return capsule;
}

nb::object try_new_array(PyArray_Descr* descr, const Layout& layout) {
  Py_INCREF(descr);
  const auto pointer = [](const Dims& dims) {
    return reinterpret_cast<const npy_intp*>(dims.begin());
  };
  return owned(PyArray_NewFromDescr(&PyArray_Type, descr, static_cast<int>(layout.shape.size()),
                                    pointer(layout.shape), pointer(layout.strides), nullptr, 0,
                                    nullptr));
}

// NumPy keeps its allocator in a context variable. Entering a context that has ours costs a tenth
// of setting the variable and setting it back.
PyObject* cache_context() {
  static PyObject* const context = [] {
    nb::object created = owned(PyContext_New());
    if (PyContext_Enter(created.ptr()) != 0) nb::raise_python_error();
    PyObject* replaced = PyDataMem_SetHandler(cache_handler());
    PyContext_Exit(created.ptr());
    owned(replaced);
    return created.release().ptr();
  }();
  return context;
}

// Makes NumPy allocate from ndpad's cache, unless the user has installed an allocator.
class CacheScope {
 public:
  CacheScope() {
    if (owned(PyDataMem_GetHandler()).ptr() != PyDataMem_DefaultHandler) return;
    entered_ = PyContext_Enter(cache_context()) == 0;
    if (!entered_) PyErr_Clear();  // Another thread is inside, raising MemoryError.
  }
  CacheScope(const CacheScope&) = delete;
  CacheScope& operator=(const CacheScope&) = delete;
  ~CacheScope() {
    if (entered_) PyContext_Exit(cache_context());
  }

 private:
  bool entered_ = false;
};

nb::object new_array(PyArray_Descr* descr, const Layout& layout) {
  const std::int64_t bytes = dense_bytes(layout.shape, layout.dtype.size);
  if (bytes < cpu::smallest_cached) return try_new_array(descr, layout);
  try {
    const CacheScope scope;
    nb::object array = try_new_array(descr, layout);
    // Objects must be safe to free even if the pad fails.
    if (PyDataType_REFCHK(descr)) std::memset(PyArray_DATA(as_array(array)), 0, bytes);
    return array;
  } catch (const nb::python_error& error) {
    if (error.matches(PyExc_MemoryError)) cpu::fail_to_allocate(bytes, "the result");
    throw;
  }
}

class NumpyMemory final : public Memory {
 public:
  bool view(nb::handle array, Operand& operand) const override {
    if (!PyArray_Check(array.ptr())) return false;
    operand.array = array;
    operand.data = PyArray_DATA(as_array(array));
    operand.layout = read_layout(as_array(array));
    operand.holds_objects = PyDataType_REFCHK(PyArray_DESCR(as_array(array)));
    return true;
  }

  [[nodiscard]] bool may_be_mapped(nb::handle array) const override { return may_be_file(array); }

  [[nodiscard]] std::pair<nb::object, void*> allocate(const Operand& like, const Layout& layout,
                                                      bool /*repeats*/) const override {
    PyArray_Descr* descr = PyArray_DESCR(as_array(like.array));
    // Reading the arguments can run any Python code.
    if (PyDataType_ELSIZE(descr) != layout.dtype.size) {
      fail(Fault::value, "the array's dtype changed during the call");
    }
    nb::object result = new_array(descr, layout);
    void* data = PyArray_DATA(as_array(result));
    return {std::move(result), data};
  }
};

}  // namespace

DType read_dtype(PyArray_Descr* descr) { return {read_kind(descr), PyDataType_ELSIZE(descr)}; }

bool has_gaps(PyArray_Descr* descr) {
  const nb::handle dtype = reinterpret_cast<PyObject*>(descr);
  const nb::object repack = nb::module_::import_("numpy.lib.recfunctions").attr("repack_fields");
  const nb::object packed = repack(dtype, nb::arg("recurse") = true);
  return nb::cast<npy_intp>(packed.attr("itemsize")) != PyDataType_ELSIZE(descr);
}

Layout read_layout(PyArrayObject* array) {
  const auto rank = static_cast<std::size_t>(PyArray_NDIM(array));
  return {read_dtype(PyArray_DESCR(array)), Dims(std::span(PyArray_DIMS(array), rank)),
          Dims(std::span(PyArray_STRIDES(array), rank))};
}

std::string dtype_name(PyArrayObject* array) {
  return nb::str(nb::handle(reinterpret_cast<PyObject*>(PyArray_DESCR(array)))).c_str();
}

void check_out(PyArrayObject* out, PyArrayObject* array) {
  if (PyArray_EquivTypes(PyArray_DESCR(out), PyArray_DESCR(array)) == 0) {
    fail(Fault::type, "out has dtype ", dtype_name(out), ", but it must be the input's, ",
         dtype_name(array));
  }
  if (!PyArray_ISWRITEABLE(out)) fail(Fault::value, "out is read-only; it must be writeable");
}

bool may_be_file(nb::handle array) {
  PyObject* owner = array.ptr();
  while (owner != nullptr && PyArray_Check(owner)) {
    if (PyArray_CHKFLAGS(as_array(owner), NPY_ARRAY_OWNDATA)) return false;
    owner = PyArray_BASE(as_array(owner));
  }
  return true;
}

const Memory& numpy_memory() {
  static const NumpyMemory memory;
  return memory;
}

}  // namespace ndpad::python
